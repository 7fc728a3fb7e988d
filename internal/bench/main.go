// Bench times each of Telltale's commands as a whole process, with its peak memory.
// Run it in the root of the repository, on a machine that is otherwise idle:
//
//	go run ./internal/bench                      # every case, on small and large inputs
//	go run ./internal/bench -run read/ -sizes large,huge
//	go run ./internal/bench -run peers/ -peers DIR -python PATH
//
// It takes real data from the folder in TELLTALE_DATA, if that is set.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A bench is one run of the benchmark.
type bench struct {
	program  string // the telltale binary
	dir      string // where inputs are made
	data     string // where the real ones are, if anywhere
	repeat   int
	selected *regexp.Regexp
	peers    peers
	counted  map[string]float64 // the traces or requests of each input
}

func main() {
	log.SetFlags(0)
	b := bench{data: os.Getenv("TELLTALE_DATA"), counted: map[string]float64{}}
	pattern := flag.String("run", "", "run only the cases whose names match this `regexp`")
	sizeNames := flag.String("sizes", "small,large,real", "sizes of input: small, large, huge (ten times large) and real")
	list := flag.Bool("list", false, "list the cases, and run none")
	library := flag.Bool("library", false, "also run the Go benchmarks of the library's calls")
	makeOnly := flag.String("make", "", "only make the input at this `path`, as the benchmark has a child process do")
	flag.IntVar(&b.repeat, "repeat", 3, "report the median of this many runs")
	flag.StringVar(&b.program, "program", "", "time this `binary` (default: build one)")
	flag.StringVar(&b.dir, "dir", "", "keep made-up inputs in this `folder` for later runs (default: a temporary one)")
	flag.StringVar(&b.peers.dir, "peers", "", "compare with extractor_peer.py and linkage_peer.py in this `folder`")
	flag.StringVar(&b.peers.python, "python", "python3", "the `interpreter` that has the peers' packages")
	flag.StringVar(&b.peers.log, "log", "", "run the linkage peer on this CSV `file` (default: 21 million requests from large_log.py)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch b.selected, err = regexp.Compile(*pattern); {
	case err != nil:
	case *makeOnly != "":
		err = makeInput(ctx, *makeOnly)
	case *list:
		for _, c := range append(cases(), peerCases()...) {
			fmt.Printf("%-28s telltale %s\n", c.name, c.command)
		}
	default:
		err = b.run(ctx, strings.Split(*sizeNames, ","))
		if *library {
			err = errors.Join(err, goTool(ctx, "test", "-p", "1", "-run", "^$", "-bench", ".", "-benchmem", "./..."))
		}
	}
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) run(ctx context.Context, sizeNames []string) error {
	for _, name := range sizeNames {
		if _, ok := sizes[name]; !ok && name != realSize {
			return fmt.Errorf("there is no size %q", name)
		}
	}
	if !slices.ContainsFunc(append(cases(), peerCases()...), b.wants) {
		return errors.New("no case matches -run; see -list")
	}
	scratch, err := os.MkdirTemp("", "telltale-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if b.dir == "" {
		b.dir = scratch
	}
	if b.program == "" {
		b.program = filepath.Join(scratch, "telltale.exe")
		if err := goTool(ctx, "build", "-o", b.program, "./cmd/telltale"); err != nil {
			return err
		}
	}
	fmt.Printf("%s/%s, %d cores, %s; the median of %d runs\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.repeat)
	fmt.Printf(rowLayout, "case", "size", "items", "seconds", "CPU s", "peak MiB", "items/s", "MB/s")
	var errs []error
	for _, c := range cases() {
		for _, size := range sizeNames {
			if b.wants(c) && b.has(c, size) && ctx.Err() == nil {
				_, err := b.time(ctx, c, size)
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(append(errs, b.comparePeers(ctx), ctx.Err())...)
}

func (b *bench) wants(c benchCase) bool { return b.selected.MatchString(c.name) }

func goTool(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
