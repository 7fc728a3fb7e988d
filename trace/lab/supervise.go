package lab

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A workOrder is all that the worker is told. It travels on the worker's standard input, whose end means "stop".
type workOrder struct {
	Dir      string // a temporary folder, which both sides remove, since either may be killed
	Programs programs
	Latency  latency
	Seed     uint64
	Visits   []visit
}

// A news is one message from the worker, on its standard output. The first is empty, and says that it runs.
type news struct {
	Ready *networkReady
	Fatal string // why the run ended early

	// The outcome of a visit. If every attempt failed, the traces have labels but no cells.
	Exit, Entry trace.Trace
	Failures    []string // the reason for each failed attempt
}

// why names a visit's page and the reason for its last failed attempt.
func (n news) why() string {
	return fmt.Sprintf("page %s of %s: %s", n.Exit.Page, n.Exit.Site, n.Failures[len(n.Failures)-1])
}

type networkReady struct {
	TorVersion string
	Isolated   bool
}

// stopTimeout is how long the worker gets to clean up after itself, before it is killed.
const stopTimeout = 20 * time.Second

var errNoWorker = errors.New("cannot start the lab's worker process")

// supervise has a worker carry out the order, in the best isolation that the system allows.
func supervise(ctx context.Context, tempDir string, order workOrder, handle func(news)) (err error) {
	if order.Dir, err = os.MkdirTemp(tempDir, "telltale-lab-"); err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder that you can write to", err)
	}
	defer os.RemoveAll(order.Dir)
	for _, way := range isolations() {
		if err = runWorker(ctx, way, order, handle); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !errors.Is(err, errNoWorker) {
			break
		}
	}
	return err
}

func runWorker(ctx context.Context, way isolation, order workOrder, handle func(news)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	worker := exec.CommandContext(ctx, self)
	worker.Env = append(os.Environ(), workerVariable+"="+way.network)
	worker.SysProcAttr = way.attributes
	worker.Stderr = os.Stderr // it writes there only if it panics
	stdin, errIn := worker.StdinPipe()
	stdout, errOut := worker.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return err
	}
	worker.Cancel, worker.WaitDelay = stdin.Close, stopTimeout
	if err := worker.Start(); err != nil {
		return fmt.Errorf("%w: %w", errNoWorker, err)
	}
	defer killStragglers(worker.Process.Pid)

	_ = gob.NewEncoder(stdin).Encode(order) // if the worker is gone, the lack of news says so
	err = follow(gob.NewDecoder(stdout), handle)
	_ = stdin.Close()
	if ended := worker.Wait(); err == nil && ended != nil {
		return fmt.Errorf("the lab's worker process ended early (%w); run it again", ended)
	}
	return err
}

// follow hands on the worker's news until there is no more.
func follow(from *gob.Decoder, handle func(news)) error {
	if from.Decode(new(news)) != nil {
		return errNoWorker
	}
	for n := (news{}); from.Decode(&n) == nil; n = (news{}) {
		if n.Fatal != "" {
			return errors.New(n.Fatal)
		}
		handle(n)
	}
	return nil
}
