package audit

import (
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

func TestATrendHasTheScoresOfTheSmallerSamples(t *testing.T) {
	run := func(sessions *hostlog.Sessions) *Outcome {
		o, err := Run(t.Context(), sessions, Options{Lineup: registry.Strongest(), Seed: 1, ShowNames: true})
		if err != nil {
			t.Fatal(err)
		}
		return o
	}
	log := loggen.Office(40, 6, 1).Log()
	sample := log.Sessions(hostlog.Cut{})
	for user := range uint32(40) {
		sample.Population, sample.Draws = 1000, append(sample.Draws, 39-user)
	}
	whole := run(sample)
	log.Requests = slices.DeleteFunc(log.Requests, func(r hostlog.Request) bool { return r.User < 20 })
	half, samples := run(log.Sessions(hostlog.Cut{})), whole.Trend.Samples
	if len(samples) != 4 || samples[2].Users != 20 || *samples[2].Score != half.Strongest || *samples[3].Score != whole.Strongest {
		t.Errorf("the trend is %+v, but the first 20 users give %+v", samples, half.Strongest)
	}
	if half.Trend != nil {
		t.Errorf("a whole log has the trend %+v", half.Trend)
	}
}
