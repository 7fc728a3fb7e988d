// Fit makes the model of the best linker from a real log, and measures it by cross-validation over months.
//
//	go run ./hostlog/linkage/internal/fit -validate LOG
//	go run ./hostlog/linkage/internal/fit -out hostlog/linkage/internal/attack/model.json LOG
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/result"
)

var (
	out      = flag.String("out", "", "fit on the whole log, and write the model to this `file`")
	validate = flag.Bool("validate", false, "score each month with a model that was fitted on the others")
	steps    = flag.Int("steps", 6000, "steps of each fitting")
	seed     = flag.Uint64("seed", 1, "seed of every random choice")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal("fit: ", err)
	}
}

func run(ctx context.Context) error {
	if flag.NArg() == 0 || *out == "" && !*validate {
		return errors.New("name a log, and give -out, -validate or both")
	}
	requests, err := logfile.Open(flag.Args(), logfile.Options{}).Log(ctx)
	if err != nil {
		return err
	}
	course, err := newCourse(ctx, requests, *seed)
	if err != nil {
		return err
	}
	if *out != "" {
		model, err := course.Fit(ctx, *steps, *seed, func(int64) bool { return false })
		if err != nil {
			return err
		}
		if err := output.File(*out, func(w io.Writer) error { return json.NewEncoder(w).Encode(model) }); err != nil {
			return err
		}
	}
	if *validate {
		return crossValidate(ctx, os.Stdout, course, requests.Sessions(hostlog.Cut{}))
	}
	return nil
}

func monthOf(unix int64) string { return time.Unix(unix, 0).UTC().Format("2006-01") }

// crossValidate scores each pair of days with a model that was fitted on neither day's month.
// The few pairs that straddle two months would need a model of their own, so the model of a month also leaves out the
// day before it.
func crossValidate(ctx context.Context, w io.Writer, course *attack.Course, sessions *hostlog.Sessions) error {
	var periods []*hostlog.Period
	var months []string
	for period, err := range sessions.Periods {
		if err != nil {
			return err
		}
		periods, months = append(periods, period), append(months, monthOf(period.Sessions[0].Start))
	}
	var all attack.Tally
	for _, month := range slices.Compact(slices.Clone(months)) {
		heldOut := func(unix int64) bool { return monthOf(unix) == month || monthOf(unix+24*60*60) == month }
		model, err := course.Fit(ctx, *steps, *seed, heldOut)
		if err != nil {
			return err
		}
		follower := attack.Follower{Linker: attack.NewLearned(model, sessions.Cut, *seed)}
		var own attack.Tally
		for i, period := range periods {
			outcomes, err := follower.Follow(ctx, period)
			if err != nil {
				return err
			}
			if months[i] == month {
				own.Add(outcomes)
				all.Add(outcomes)
			}
		}
		printRates(w, month, own)
	}
	printRates(w, "all", all)
	return nil
}

func printRates(w io.Writer, name string, tally attack.Tally) {
	text := func(e result.Estimate) string { return fmt.Sprintf("%.3f (%.3f to %.3f)", e.Value, e.Low, e.High) }
	r := tally.Rates(*seed)
	fmt.Fprintf(w, "%-7s  returning %4d  link_f1 %s  link_rate %s  link_precision %s  forced %s\n",
		name, r.Linked.N, text(r.F1), text(r.Linked), text(r.Precision), text(r.Exposed))
}
