package defense

import (
	"fmt"
	"time"
)

// DefaultDelay is the link's delay for a defense that cannot run without a link, and is given none.
const DefaultDelay = 50 * time.Millisecond

const (
	longestDelay         = 10 * time.Second
	mostPacketsPerSecond = 1_000_000_000
)

// A Link joins the client to the proxy, as in Maybenot's simulator. On it, a cell that is held up
// delays the cells that follow, and padding competes with real cells.
type Link struct {
	// Delay is one way.
	Delay time.Duration
	// PacketsPerSecond is what each direction carries without delay. With 0, it is the rate of
	// each trace's busiest tenth of a second.
	PacketsPerSecond int
}

// Carry returns d as it runs on the link. It takes the defenses of [Parse] and [ParseList].
func (l Link) Carry(d Defense) (Defense, error) {
	switch {
	case l.Delay < 0 || l.Delay > longestDelay:
		return nil, fmt.Errorf("a link's delay is from 0s to %v, not %v", longestDelay, l.Delay)
	case l.PacketsPerSecond < 0 || l.PacketsPerSecond > mostPacketsPerSecond:
		return nil, fmt.Errorf("a link carries from 1 to a billion packets a second, not %d", l.PacketsPerSecond)
	}
	return nil, fmt.Errorf("a defense of type %T cannot run on a link", d)
}

func (l Link) String() string {
	if l.PacketsPerSecond == 0 {
		return fmt.Sprintf("a link with a delay of %v and each trace's own peak rate", l.Delay)
	}
	return fmt.Sprintf("a link with a delay of %v and %d packets a second", l.Delay, l.PacketsPerSecond)
}

func linkOf(Defense) *Link { return nil }
