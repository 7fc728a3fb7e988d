package sanitize

import (
	"bufio"
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"encoding/hex"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
)

// A Copy is a sanitized log that is ready to be written.
type Copy struct {
	treated *remedy.Treated
	key     pseudonym.Key
}

// WriteCSV writes the columns time, user and host, with times in UTC. Rows are sorted by their rounded time, and in
// random order within it. Each call draws a new order and new names for the sessions, from crypto/rand.
func (c *Copy) WriteCSV(ctx context.Context, w io.Writer) error {
	hosts, err := c.hostPseudonyms(ctx)
	if err != nil {
		return err
	}
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // never fails
	random := rand.NewChaCha8(seed) // a stream cipher: as unpredictable as its seed, and faster than asking each time
	sessions, err := nameSessions(c.treated.Log.Sessions(c.treated.Cut), random)
	if err != nil {
		return err
	}

	out := bufio.NewWriter(w)
	line := []byte("time,user,host\n")
	_, err = out.Write(line)
	for _, step := range byTime(c.treated.Log.Requests) {
		rand.New(random).Shuffle(len(step), func(i, j int) { step[i], step[j] = step[j], step[i] })
		stamp := append(time.Unix(step[0].Time, 0).UTC().AppendFormat(line[:0], time.RFC3339), ',')
		for _, r := range step {
			line = append(append(stamp, sessions.nameOf(r)...), ',')
			line = append(append(line, hosts[r.Host]...), '\n')
			_, err = out.Write(line)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return cmp.Or(err, out.Flush())
}

// hostPseudonyms returns, by host, the pseudonyms of those that are left.
func (c *Copy) hostPseudonyms(ctx context.Context) ([]string, error) {
	names := c.treated.Log.Hosts
	used, pseudonyms := make([]bool, len(names)), make([]string, len(names))
	for _, r := range c.treated.Log.Requests {
		used[r.Host] = true
	}
	return pseudonyms, parallel.Chunks(ctx, len(names), 1024, func(from, to int) {
		for host := from; host < to; host++ {
			if used[host] {
				pseudonyms[host] = c.key.Of(names[host])
			}
		}
	})
}

// byTime sorts requests in place, and returns those of each time.
func byTime(requests []hostlog.Request) [][]hostlog.Request {
	slices.SortFunc(requests, func(a, b hostlog.Request) int { return cmp.Compare(a.Time, b.Time) })
	var steps [][]hostlog.Request
	for len(requests) > 0 {
		n := 1
		for n < len(requests) && requests[n].Time == requests[0].Time {
			n++
		}
		steps, requests = append(steps, requests[:n]), requests[n:]
	}
	return steps
}

// namedSessions lists, by user, the sessions in time order.
type namedSessions [][]namedSession

type namedSession struct {
	end  int64
	name string
}

func nameSessions(sessions *hostlog.Sessions, random *rand.ChaCha8) (namedSessions, error) {
	named := make(namedSessions, len(sessions.Users))
	for period, err := range sessions.Periods {
		if err != nil {
			return nil, err
		}
		for _, s := range period.Sessions {
			var name [10]byte // two of a hundred million sessions share one with a chance of under one in a hundred million
			_, _ = random.Read(name[:])
			named[s.User] = append(named[s.User], namedSession{s.End, "s" + hex.EncodeToString(name[:])})
		}
	}
	return named, nil
}

// nameOf returns the name of a request's session. Requests must come in time order.
func (n namedSessions) nameOf(r hostlog.Request) string {
	for n[r.User][0].end < r.Time {
		n[r.User] = n[r.User][1:]
	}
	return n[r.User][0].name
}
