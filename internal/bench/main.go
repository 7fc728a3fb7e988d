// Bench times each of Telltale's commands as a whole process, with its peak memory.
// Run it in the root of the repository, on a machine that is otherwise idle:
//
//	go run ./internal/bench                      # every case, on small and large inputs
//	go run ./internal/bench -growth              # every command at the usual size and ten times it
//	go run ./internal/bench -run read/ -sizes large,huge
//	go run ./internal/bench -run peers/ -peers DIR -python PATH
//
// It takes real data from the folder in TELLTALE_DATA, if that is set.
package main

import (
	"cmp"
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

	"github.com/telltale-privacy/telltale/internal/prose"
)

// A bench is one run of the benchmark.
type bench struct {
	program  string // the telltale binary
	dir      string // where inputs are made
	data     string // where the real ones are, if anywhere
	device   string // where the extractor and its peer run
	repeat   int
	sizes    []string
	selected *regexp.Regexp
	peers    peers
	counted  map[string]float64 // the traces or requests of each input
}

func main() {
	log.SetFlags(0)
	b := bench{data: os.Getenv("TELLTALE_DATA"), counted: map[string]float64{}}
	pattern := flag.String("run", "", "run only the cases whose names match this `regexp`")
	sizeNames := flag.String("sizes", "small,large,real",
		"sizes of input: small, large, huge (ten times large), town (10,000 users or 1,000 sites), city (ten times town) and real")
	list := flag.Bool("list", false, "list the cases, and run none")
	growth := flag.Bool("growth", false, "run each command once at the usual size and at ten times it, and print the growth")
	library := flag.Bool("library", false, "run the Go benchmarks of the library's calls, named library/PACKAGE, and no command")
	flag.StringVar(&b.device, "device", "cpu", "run the extractor beside its peer on the cpu, or with cuda")
	makeOnly := flag.String("make", "", "only make the input at this `path`, as the benchmark has a child process do")
	flag.IntVar(&b.repeat, "repeat", 3, "report the median of this many runs")
	flag.StringVar(&b.program, "program", "", "time this `binary` (default: build one)")
	flag.StringVar(&b.dir, "dir", "", "keep synthetic inputs in this `folder` for later runs (default: a temporary one)")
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
	case *library:
		err = withScratch(func(dir string) error { return b.library(ctx, dir) })
	case *growth:
		b.repeat = 1
		if *pattern == "" {
			err = b.run(ctx, commandCases(), b.growth)
		} else { // any case that has sizes
			err = b.run(ctx, slices.DeleteFunc(cases(), func(c benchCase) bool { return !b.has(c, usualSize) }), b.growth)
		}
	default:
		b.sizes = strings.Split(*sizeNames, ",")
		err = b.run(ctx, cases(), b.timeAll)
	}
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

// run builds the program, and hands work those of the cases that are wanted and can run here.
func (b *bench) run(ctx context.Context, all []benchCase, work func(context.Context, []benchCase) error) error {
	for _, name := range b.sizes {
		if _, ok := sizes[name]; !ok && name != realSize {
			return fmt.Errorf("there is no size %q", name)
		}
	}
	if !slices.ContainsFunc(append(cases(), peerCases()...), b.wants) {
		return errors.New("no case matches -run; see -list")
	}
	var selected []benchCase
	for _, c := range all {
		if _, err := exec.LookPath(c.needs); b.wants(c) && c.needs != "" && err != nil {
			fmt.Printf("%s is skipped: it needs %s\n", c.name, c.needs)
		} else if b.wants(c) {
			selected = append(selected, c)
		}
	}
	return withScratch(func(scratch string) error {
		b.dir = cmp.Or(b.dir, scratch)
		if b.program == "" {
			b.program = filepath.Join(scratch, "telltale.exe")
			// The tag cuda adds the GPU. The tag cpu changes nothing.
			if err := goTool(ctx, "build", "-tags", b.device, "-o", b.program, "./cmd/telltale"); err != nil {
				return err
			}
		}
		fmt.Printf("%s/%s, %d cores, %s; the median of %s\n\n",
			runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), prose.Count(b.repeat, "run"))
		fmt.Printf(rowLayout, "case", "size", "items", "seconds", "CPU s", "peak MiB", "items/s", "MB/s")
		return errors.Join(work(ctx, selected), ctx.Err())
	})
}

// timeAll times each case at each size that it has, and then the peers.
func (b *bench) timeAll(ctx context.Context, selected []benchCase) error {
	var errs []error
	for _, c := range selected {
		for _, size := range b.sizes {
			if b.has(c, size) && ctx.Err() == nil {
				_, err := b.time(ctx, c, size)
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(append(errs, b.comparePeers(ctx))...)
}

func withScratch(work func(dir string) error) error {
	dir, err := os.MkdirTemp("", "telltale-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

func (b *bench) wants(c benchCase) bool { return b.selected.MatchString(c.name) }

func goTool(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
