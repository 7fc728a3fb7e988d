package fingerprint

import (
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/giveaway"
)

// fewTraces is where the mistakes of an attacker that starts from nothing stop mattering much.
const fewTraces = 10

func (s *stream) addWarnings(r *result.Result, o outcomes) {
	switch {
	case s.scored() == 0:
		r.Warnf("no trace has been scored, so no rate is defined: %s", s.stage())
	case o.traces() == 0:
		r.Warnf("fewer than %d circuits were scored, and some are other people's, so all rates are withheld", minAggregate)
	case o.monitored() == 0:
		r.Warnf("no trace is of a monitored site, so precision, recall and average precision are undefined")
	case o.unmonitored() == 0:
		r.Warnf("no trace is unmonitored, so average precision, false positives and precision at a base rate are undefined; " +
			"to open the world, monitor only some sites with --monitored")
	}
	if o.monitored() > 0 && o.named() == 0 {
		r.Warnf("the attacker never named a site, so precision is undefined")
	}
	if o.monitored() < fewTraces*value(r, "sites") && !s.crawls {
		r.Warnf("monitored sites have fewer than %d traces on average; an attacker that watched for longer would do better", fewTraces)
	}
}

// warnOfWithheld gives the reason for undefined rates once.
func warnOfWithheld(r *result.Result, s scores) {
	warning := fmt.Sprintf("rates that would rest on fewer than %d of other people's circuits are withheld", minAggregate)
	if s.withheld && !slices.Contains(r.Warnings, warning) {
		r.Warnf("%s", warning)
	}
}

// addStageWarnings tells of visits and sites that did not get the part that was meant for them.
func (s *stream) addStageWarnings(r *result.Result, o outcomes) {
	sites := value(r, "sites")
	if wanted := s.Monitored.Top + s.Monitored.Sampled; s.sites != nil && len(s.sites.sites) < wanted {
		r.Warnf("only %s came up while counting, not %d", prose.Count(len(s.sites.sites), "site"), wanted)
	}
	if s.sites != nil && s.sites.refused {
		r.Warnf("only the first %s sites are monitored, and later ones count as unmonitored; try --monitored top:N", prose.Number(maxSites))
	}
	if len(s.Monitored.List) > 0 && o.traces() > 0 && int(sites) < len(s.sites.sites) {
		r.Warnf("%s of the %s on the list had no visit", prose.Number(len(s.sites.sites)-int(sites)), prose.Count(len(s.sites.sites), "site"))
	}
	if s.crawls && o.traces() > 0 && s.seeds == 0 {
		r.Warnf("no crawled trace is of a monitored site, so no mean was seeded; check that both sides name the sites alike")
	}
	if s.earlyEntry > 0 {
		r.Warnf("%s came before the scoring began, with no means to compare with", prose.Count(s.earlyEntry, "entry trace"))
	}
	if s.lostCrawl > 0 {
		r.Warnf("dropped %s: only %s can wait for the scoring to begin", prose.Count(s.lostCrawl, "crawled trace"), prose.Number(maxEarlyCrawl))
	}
}

// stage says what a stream is doing before its first score.
func (s *stream) stage() string {
	switch {
	case s.screen.seen == 0:
		return "none has arrived"
	case s.sites == nil:
		return "visits are still being counted to choose the monitored sites"
	case s.trainer != nil && s.attackers == nil:
		return "the extractor has not been trained yet"
	default:
		return "no genuine trace has arrived from the exit"
	}
}

// warnOfDurations warns if e sees times, and they alone tell monitored from unmonitored traces.
func warnOfDurations(r *result.Result, e *extractor.Extractor, traces []trace.Trace) {
	if e == nil || e.View() == extractor.Direction {
		return
	}
	var monitored, unmonitored []float64
	private := false
	for _, t := range traces {
		if private = private || t.Private; labeled(t) {
			monitored = append(monitored, t.Duration().Seconds())
		} else {
			unmonitored = append(unmonitored, t.Duration().Seconds())
		}
	}
	if warning := giveaway.Duration.Check(monitored, unmonitored, private); warning != "" {
		r.Warnf("%s", warning)
	}
}
