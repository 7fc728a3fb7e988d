package monitor

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/internal/torctl"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

// socketPath is short, as the path of a UNIX socket must be.
func socketPath(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "m") //nolint:usetesting // t.TempDir has the test's name in its path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func listen(t testing.TB, path, event string) *torctl.Server {
	t.Helper()
	s, err := torctl.Listen(path, event)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func publish(t testing.TB, s *torctl.Server, events ...[]byte) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := s.AwaitSubscriber(ctx); err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		if s.Publish(ctx, e) != 1 {
			t.Fatal("the monitor did not take an event")
		}
	}
}

// stream returns synthetic events, of which every fourth opted in, and a noisy vector for each.
func stream(n int) (events [][]byte, model fingerprint.Model) {
	rng := rand.New(rand.NewPCG(1, 1))
	centers := map[string][]float32{}
	var vectors [][]float32
	for t := range (tracegen.World{Sites: 200, Cells: 25, Skew: 1.2}).Stream(n, 72*time.Hour) {
		t.Private = len(events)%4 != 0
		t.Collected = t.Collected.Add(-time.Duration(rng.IntN(3600)) * time.Second) // events come as circuits close
		v := make([]float32, 8)
		for i := range v {
			if len(centers[t.Site]) == i {
				centers[t.Site] = append(centers[t.Site], float32(rng.NormFloat64()))
			}
			v[i] = centers[t.Site][i] + 0.4*float32(rng.NormFloat64())
		}
		events, vectors = append(events, gwf.Append(nil, t, 443)), append(vectors, v)
	}
	return events, fingerprint.Given(vectors)
}

func event(site string, optIn bool, number int) []byte {
	return gwf.Append(nil, trace.Trace{
		Site: site, Private: !optIn, Collected: time.Unix(1e9+int64(number), 0),
		Directions: []int8{trace.Outgoing, trace.Incoming}, Times: []time.Duration{0, time.Second},
	}, 443)
}

// A session is a monitor that runs until stop.
type session struct {
	t       testing.TB
	notices chan string
	cancel  func()
	done    chan *result.Result
}

func start(t testing.TB, config Config, q *queue) *session {
	ctx, cancel := context.WithCancel(t.Context())
	s := &session{t, make(chan string, 100), cancel, make(chan *result.Result, 1)}
	config.Notice = func(message string) { s.notices <- message }
	go func() {
		r, err := run(ctx, config, q)
		if err != nil {
			t.Error(err)
		}
		s.done <- r
	}()
	return s
}

// hangUp closes a relay's socket, and waits until the monitor has read all that came through it.
func (s *session) hangUp(relay *torctl.Server) {
	relay.Close()
	for !strings.HasPrefix(<-s.notices, "lost") {
		continue
	}
}

func (s *session) stop() *result.Result {
	s.cancel()
	r := <-s.done
	if r == nil {
		s.t.FailNow()
	}
	return r
}

func replay(t *testing.T, config Config, exitEvents, entryEvents [][]byte) *result.Result {
	t.Helper()
	config.Exit, config.Entry = socketPath(t), socketPath(t)
	exit, entry := listen(t, config.Exit, eventName), listen(t, config.Entry, eventName)
	s := start(t, config, newQueue(queueBytes))
	publish(t, exit, exitEvents...)
	s.hangUp(exit)
	publish(t, entry, entryEvents...)
	s.hangUp(entry)
	return s.stop()
}

func expect(t testing.TB, r *result.Result, counts map[string]int) {
	t.Helper()
	for name, want := range counts {
		if m, _ := r.Metric(name); m.Value != float64(want) {
			t.Errorf("%s = %v, want %d", name, m.Value, want)
		}
	}
}

func using(m fingerprint.Model) Config {
	return Config{Options: fingerprint.Options{Models: []fingerprint.Model{m}}}
}

func TestReplayEqualsTheFileAudit(t *testing.T) {
	events, model := stream(1500)
	parser, data := gwf.Parser{Key: pseudonym.NewKey()}, trace.Dataset{Logged: true}
	for _, e := range events {
		tr, err := parser.Parse(e)
		if err != nil {
			t.Fatal(err)
		}
		data.Traces = append(data.Traces, tr)
	}
	list := []string{tracegen.Site(1), tracegen.Site(3)}
	for _, monitored := range []fingerprint.Monitored{{}, {Top: 5}, {Top: 100}, {Sampled: 4}, {List: list}} {
		config := using(model)
		config.Options.Monitored, config.Options.Pseudonym = monitored, parser.Key.Of
		want, err := fingerprint.Audit(t.Context(), &data, config.Options)
		if err != nil {
			t.Fatal(err)
		}
		got := replay(t, config, events, nil)
		if recall, _ := got.Metric("generalized_recall"); !(recall.Value > 0.2) {
			t.Errorf("%v: recall is only %v", monitored, recall.Value)
		}
		if fmt.Sprint(got.Metrics[:len(want.Metrics)], got.Figures) != fmt.Sprint(want.Metrics, want.Figures) {
			t.Errorf("%v:\n%v\nwant\n%v", monitored, got.Metrics, want.Metrics)
		}
	}
}

func TestEntryEventWithoutOptInChangesOnlyACounter(t *testing.T) {
	events, model := stream(400)
	exit := events[:300]
	var optIn [][]byte
	for i := 300; i < 400; i += 4 {
		optIn = append(optIn, events[i])
	}
	want := replay(t, using(model), exit, optIn)
	got := replay(t, using(model), exit, append(slices.Clone(events[300:]), event("", true, 0)))
	expect(t, want, map[string]int{"entry_traces": 25, "entry_not_opt_in": 0})
	expect(t, got, map[string]int{"entry_not_opt_in": 76})

	shown := func(r *result.Result) string {
		for _, row := range r.Tables[0].Rows {
			row[0] = "" // each run has pseudonyms of its own
		}
		metrics := slices.DeleteFunc(r.Metrics, func(m result.Metric) bool { return m.Name == "entry_not_opt_in" })
		return fmt.Sprint(r.Finding, metrics, r.Tables, r.Figures, r.Warnings)
	}
	if got, want := shown(got), shown(want); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOptInCrawlSeedsTheMeansOfPrivateCircuits(t *testing.T) {
	var events [][]byte
	var vectors [][]float32
	for i := range 42 {
		events = append(events, event(tracegen.Site(i%2), i < 2, i))
		vectors = append(vectors, []float32{float32(i % 2), float32(1 - i%2)})
	}
	config := using(fingerprint.Given(vectors))
	config.OptInCrawl = true
	expect(t, replay(t, config, events, nil), map[string]int{"traces": 40, "crawled_traces": 2, "sites": 2, "accuracy": 1})
}

func TestReconnectsAndKeepsWhatItLearned(t *testing.T) {
	events, model := stream(300)
	config := using(model)
	want, _ := replay(t, config, events, nil).Metric("accuracy")

	config.Exit, config.Wait = socketPath(t), time.Minute
	s := start(t, config, newQueue(queueBytes)) // before there is a socket
	for part := range slices.Chunk(events, 150) {
		exit := listen(t, config.Exit, eventName)
		publish(t, exit, part...)
		publish(t, exit, []byte(`{"domain":"cut.example","cells":[[0.1,1`), []byte("\xff"), event("", false, 0))
		s.hangUp(exit)
	}
	r := s.stop()
	expect(t, r, map[string]int{"traces": 300, "reconnections": 1, "malformed_events": 4, "skipped_events": 2})
	if got, _ := r.Metric("accuracy"); got != want {
		t.Errorf("accuracy is %v, and %v without the break", got, want)
	}
}

func TestDropsEventsRatherThanStallTheRelay(t *testing.T) {
	events, model := stream(3000) // several times what a socket buffers
	config := using(model)
	const smallestBatch = 100
	config.Exit, config.Batch = socketPath(t), smallestBatch
	stuck := make(chan struct{})
	config.Report = func(*result.Result) { <-stuck }
	exit := listen(t, config.Exit, eventName)
	s := start(t, config, newQueue(smallestBatch/2*bytesPerItem))
	publish(t, exit, events...)
	s.hangUp(exit)
	close(stuck)
	r := s.stop()
	scored, _ := r.Metric("traces")
	expect(t, r, map[string]int{"dropped_events": 3000 - int(scored.Value)})
	if scored.Value > 200 || !strings.Contains(fmt.Sprint(r.Warnings), "fell behind") {
		t.Errorf("scored %v, with warnings %v", scored.Value, r.Warnings)
	}
}

func TestFirstConnectionErrorsSayWhatToDo(t *testing.T) {
	plainTor, mute := socketPath(t), socketPath(t)
	listen(t, plainTor, "CIRC")
	listener, err := net.Listen("unix", mute)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	for path, want := range map[string]string{plainTor: "measuring relay", socketPath(t): "ControlSocket", mute: "connection is closed"} {
		config := using(fingerprint.Given(nil))
		config.Exit = path
		if _, err := Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
