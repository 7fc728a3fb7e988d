package fingerprint

import (
	"context"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/narrate"
	"github.com/telltale-privacy/telltale/trace/internal/offline"
)

// FewShotOptions say how to run [FewShot]. The fields that [Options] has mean the same here.
type FewShotOptions struct {
	Attack      string
	Model       Model
	IgnoreTimes bool
	// Shots holds how many traces of each site are enrolled. The default is 1, 5 and 20.
	Shots       []int
	SkipRepeats bool

	Seed     uint64
	Progress func(done, total int) // may be nil
}

// FewShot runs the N-shot protocol of Sirinam et al. (CCS 2019) in a closed world: the attack learns N traces of each site,
// and names the sites of others. Where a site has several pages, it is enrolled and tested on different ones.
// Unmonitored traces play no part.
func FewShot(ctx context.Context, data *trace.Dataset, options FewShotOptions) (*result.Result, error) {
	if len(options.Shots) == 0 {
		options.Shots = []int{1, 5, 20}
	}
	setup, _, err := setUp(options.Attack, options.IgnoreTimes, []Model{options.Model}, data.Traces)
	if err != nil {
		return nil, err
	}
	config := offline.Config{Setup: setup, Model: options.Model.internal(), Seed: options.Seed, Progress: options.Progress}
	outcome, err := offline.FewShot(ctx, data, config, options.Shots, options.SkipRepeats)
	if err != nil {
		return nil, err
	}
	return narrate.FewShot(outcome), nil
}

// TransferOptions say how to run [Transfer]. The fields that [Options] has mean the same here.
type TransferOptions struct {
	Attack string
	// Model embeds both sides. One that is [Given] holds the vectors of the exit's traces, and then of the entry's.
	Model       Model
	IgnoreTimes bool
	// SetSizes holds the numbers of sites to tell apart. All sites are always among them. The default is 2, 5, 10, 25, 50 and so on.
	SetSizes []int
	// NoShift compares exit traces with entry traces as they are, as the paper does.
	NoShift bool

	Seed     uint64
	Progress func(done, total int) // may be nil
}

// Transfer measures what an attacker loses by learning sites at one end of a circuit and guessing at the other.
// It takes the same visits as seen at the exit and at the entry, and splits each site's visits in halves,
// to learn from and to test on. The two sides of a visit always fall in the same half.
// The attacker moves exit traces to when the entry would see them, if that serves it better on the half that it learns from.
func Transfer(ctx context.Context, exit, entry *trace.Dataset, options TransferOptions) (*result.Result, error) {
	setup, _, err := setUp(options.Attack, options.IgnoreTimes, []Model{options.Model}, exit.Traces, entry.Traces)
	if err != nil {
		return nil, err
	}
	config := offline.Config{Setup: setup, Model: options.Model.internal(), Seed: options.Seed, Progress: options.Progress}
	outcome, err := offline.Transfer(ctx, exit, entry, config, options.SetSizes, options.NoShift)
	if err != nil {
		return nil, err
	}
	return narrate.Transfer(outcome), nil
}
