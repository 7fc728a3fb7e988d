// Fit makes the model of the default linker from real logs, and measures it on periods and on logs that it has not seen.
//
//	go run ./hostlog/internal/linker/learned/fit -validate -transfer LOG...
//	go run ./hostlog/internal/linker/learned/fit -out hostlog/internal/linker/learned/model.json LOG...
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker/learned"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/internal/output"
)

var (
	out      = flag.String("out", "", "fit on all logs, and write the model to this `file`")
	validate = flag.Bool("validate", false, "score each quarter of the logs with a model that was fitted on the others")
	transfer = flag.Bool("transfer", false, "score each log with a model that was fitted without it")
	steps    = flag.Int("steps", 20000, "steps of each fitting")
	seed     = flag.Uint64("seed", 1, "seed of every random choice")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal("fit: ", err)
	}
}

func run(ctx context.Context, w io.Writer) error {
	if flag.NArg() == 0 || *out == "" && !*validate && !*transfer {
		return errors.New("name some logs, and give -out, -validate or -transfer")
	}
	var logs []realLog
	for _, path := range flag.Args() {
		requests, err := logfile.Open([]string{path}, logfile.Options{}).Log(ctx)
		if err != nil {
			return err
		}
		logs = append(logs, newRealLog(filepath.Base(path), requests))
	}
	set, err := newTrainingSet(ctx, logs, *seed)
	if err == nil && *out != "" {
		err = write(ctx, set)
	}
	if err == nil && *validate {
		err = crossValidate(ctx, w, set, logs)
	}
	if err == nil && *transfer {
		err = leaveOneOut(ctx, w, set, logs)
	}
	return err
}

func write(ctx context.Context, set *learned.TrainingSet) error {
	model, err := set.Fit(ctx, *steps, *seed, func(string, int64) bool { return false })
	if err != nil {
		return err
	}
	return output.File(*out, func(w io.Writer) error { return json.NewEncoder(w).Encode(model) })
}
