package simulation

import (
	"math"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

func TestAProxySeesItsShare(t *testing.T) {
	var s hostlog.Session
	var marks []splitmix.Hash
	for host := range uint32(200) {
		s.Visits, marks = append(s.Visits, hostlog.Visit{Host: host, Count: 6, Slots: 7 << (host % 20)}), append(marks, splitmix.Hash(host))
	}
	for _, by := range []remedy.Strategy{remedy.AtRandom, remedy.ByTime, remedy.ByHost} {
		l, seen := &lens{view: view{proxies: 4, splitBy: by}, hidden: make([]bool, len(marks)), marks: marks}, 0
		for draw := range splitmix.Hash(200) {
			seen += (&hostlog.Session{Visits: l.see(&s, draw)}).Requests()
		}
		if share := float64(seen) / (200 * 1200); math.Abs(share-0.25) > 0.02 {
			t.Errorf("%s: saw %v", by, share)
		}
	}
}
