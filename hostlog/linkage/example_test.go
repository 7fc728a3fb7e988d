package linkage_test

import (
	"context"
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
)

func ExampleAudit() {
	const day = 24 * 60 * 60
	log := hostlog.NewLog([]string{"user1", "user2"}, []string{"chess.example", "birds.example"}, []hostlog.Request{
		{Time: 0, User: 0, Host: 0}, {Time: 0, User: 1, Host: 1},
		{Time: day, User: 0, Host: 0}, {Time: day, User: 1, Host: 1},
	})
	options := linkage.Options{Attacker: linkage.Attacker{Linker: linkage.Paper}}
	r, err := linkage.Audit(context.Background(), log.Sessions(hostlog.Cut{}), options)
	if err != nil {
		panic(err)
	}
	linked, _ := r.Metric("link_rate")
	chance, _ := r.Metric("chance_link_rate")
	fmt.Println(linked.Value, "of", linked.N, "against", chance.Value)
	// Output: 1 of 2 against 0.5
}
