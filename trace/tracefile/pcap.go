package tracefile

import (
	"errors"
	"fmt"

	"github.com/telltale-privacy/telltale/internal/capture"
)

// pcapFormat has a pcap or pcapng file for each visit, with the client's connection to its guard.
type pcapFormat struct{}

const maxCaptureSize = 1 << 30 // bytes

const (
	cutCapture       problem = "captures that break off were read up to there"
	otherConnections problem = "TLS connections other than a capture's busiest were left out"
	captureGaps      problem = "gaps in captured streams were filled with estimated cells"
	truncatedPackets problem = "packets were not captured in full, so their cells may be estimates"
	notTorCapture    problem = "captures with no TLS records were left out"
)

func (pcapFormat) name() string { return "pcap" }

func (pcapFormat) recognize(_ string, head []byte) bool { return capture.Recognize(head) }

func (pcapFormat) read(r *reading) error {
	if !capture.Recognize(r.in.Head()) {
		return r.newBatch().notTraces()
	}
	return r.readVisit(maxCaptureSize, func([]byte) error { return nil }, func(b *batch, data []byte) error {
		v, err := capture.Read(data, b.reader.Client)
		switch {
		case errors.Is(err, capture.ErrNoTLS) && !b.file.named:
			b.note(notTorCapture, 0)
			return nil
		case errors.Is(err, capture.ErrNoClient):
			return fmt.Errorf("%w; give its address with --client", err)
		case err != nil:
			return err
		}
		if v.CutOff {
			b.note(cutCapture, 0)
		}
		b.notes.add(otherConnections, v.OtherConnections, b.file.path, 0)
		b.notes.add(captureGaps, v.Gaps, b.file.path, 0)
		b.notes.add(truncatedPackets, v.Truncated, b.file.path, 0)
		b.keep(v.Trace, 0)
		return nil
	})
}
