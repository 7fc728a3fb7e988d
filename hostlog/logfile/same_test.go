package logfile

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/logtest"
	"github.com/telltale-privacy/telltale/internal/filegen"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

// madeUpEnd is after the last day of every synthetic log.
var madeUpEnd = time.Unix(loggen.Start, 0).AddDate(0, 2, 0)

func TestAllFormatsGiveTheSameSessions(t *testing.T) {
	defer func(size int) { chunkSize = size }(chunkSize)
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		log := loggen.Office(2+random.IntN(6), 2+random.IntN(4), seed).Log()
		for i := range log.Users {
			log.Users[i] = fmt.Sprint("10.0.0.", i) // what the formats without user names show
		}
		cut := hostlog.Cut{Length: time.Duration(1+random.IntN(24)) * time.Hour, Gap: time.Duration(random.IntN(2)) * time.Hour}
		for _, format := range filegen.LogFormats() {
			random.Shuffle(len(log.Requests), func(i, j int) { log.Requests[i], log.Requests[j] = log.Requests[j], log.Requests[i] })
			path, want := filepath.Join(t.TempDir(), "log"), log
			if format == "privoxy" {
				want = &hostlog.Log{Users: []string{path}, Hosts: log.Hosts, Requests: slices.Clone(log.Requests)}
				for i := range want.Requests {
					want.Requests[i].User = 0
				}
			}
			if err := filegen.WriteLog(format, path, want); err != nil {
				t.Fatal(err)
			}
			chunkSize = 50 << random.IntN(8)
			files := Open([]string{path}, Options{LastDay: madeUpEnd})
			sessions, err := files.Sessions(t.Context(), cut)
			if err != nil {
				t.Fatal(err)
			}
			got, _ := logtest.Lines(sessions)
			wanted, _ := logtest.Lines(want.Sessions(cut))
			if difference := logtest.Difference(got, wanted); difference != "" || files.latest.formatNames[0] != format {
				t.Errorf("seed %d, %s read as %s: %s", seed, format, files.latest.formatNames, difference)
			}
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	defer func(size, threads int) { chunkSize = size; runtime.GOMAXPROCS(threads) }(chunkSize, runtime.GOMAXPROCS(0))
	crowd := loggen.Office(100, 10, 1)
	crowd.Sites = 100_000 // enough for the table of names to grow
	path, want := filepath.Join(t.TempDir(), "log"), crowd.Log()
	if err := filegen.WriteLog("csv", path, want); err != nil {
		t.Fatal(err)
	}
	var first *hostlog.Log
	for _, threads := range []int{1, 7} {
		runtime.GOMAXPROCS(threads)
		chunkSize = 1000 * threads
		log, err := Open([]string{path}, Options{}).Log(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = log
		}
		if !slices.Equal(log.Requests, first.Requests) || !slices.Equal(log.Hosts, first.Hosts) || len(log.Hosts) != len(want.Hosts) {
			t.Errorf("%d threads give another log", threads)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	log := loggen.Office(1000, 10, 1).Log()
	for _, format := range append(filegen.LogFormats(), "pattern") {
		b.Run(format, func(b *testing.B) {
			path, options := filepath.Join(b.TempDir(), "log"), Options{LastDay: madeUpEnd}
			if format == "pattern" {
				format, options.LinePattern = "squid", regexp.MustCompile(`^(?P<time>\S+) +\d+ (?P<user>\S+) \S+ \d+ \S+ (?P<host>\S+)`)
			}
			if err := filegen.WriteLog(format, path, log); err != nil {
				b.Fatal(err)
			}
			info, err := os.Stat(path)
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(info.Size())
			for b.Loop() {
				if _, err := Open([]string{path}, options).Sessions(b.Context(), hostlog.Cut{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*len(log.Requests))/b.Elapsed().Seconds(), "requests/s")
		})
	}
}
