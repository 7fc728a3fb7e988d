package sanitize_test

import (
	"context"
	"fmt"
	"io"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/hostlog/sanitize"
)

func ExampleSanitize() {
	const day = 24 * 60 * 60
	log := hostlog.NewLog([]string{"user1", "user2"}, []string{"news.example", "chess.example"}, []hostlog.Request{
		{Time: 0, User: 0, Host: 0}, {Time: 0, User: 1, Host: 0}, {Time: 9, User: 1, Host: 1},
		{Time: day, User: 0, Host: 0}, {Time: day, User: 1, Host: 0},
	})
	ctx := context.Background()
	safer, r, err := sanitize.Sanitize(ctx, log, sanitize.Options{Remedy: remedy.Remedy{MinUsers: 2}})
	if err == nil {
		err = safer.WriteCSV(ctx, io.Discard)
	}
	if err != nil {
		panic(err)
	}
	kept, _ := r.Metric("requests_kept")
	fmt.Println(kept.Value)
	// Output: 0.8
}
