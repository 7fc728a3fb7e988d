package format

import (
	"errors"
	"os"
	"strings"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace/internal/capture"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// pcapFormat has a pcap or pcapng file for each visit, with the client's traffic.
type pcapFormat struct{}

const maxCaptureSize = 1 << 30 // bytes

const (
	cutCapture      record.Problem = "captures that break off were read up to there"
	otherClients    record.Problem = "connections of other clients than a capture's busiest were left out"
	besideTor       record.Problem = "connections that are not Tor's were left out"
	captureGaps     record.Problem = "gaps in captured streams were filled with estimated cells"
	headersOnly     record.Problem = "captures without payloads had their cells counted from the sizes of the packets"
	packetCapture   record.Problem = "captures were read as packets with sizes, since the traffic is not Tor's"
	strayCapture    record.Problem = "captures with no Tor cells were left out, since the others have them"
	originalCapture record.Problem = "a crawler's .original files, which repeat its captures, were passed over"
)

func (pcapFormat) name() string { return "pcap" }

func (pcapFormat) recognize(_ string, head []byte) bool { return capture.Recognize(head) }

func (pcapFormat) read(r *reading) error {
	if !capture.Recognize(r.in.Head()) {
		return r.notTraces(r.file)
	}
	return r.readVisit(maxCaptureSize, func([]byte) error { return nil }, func(b *batch, data []byte) error {
		v, err := capture.Read(data, capture.Options{Clients: b.reader.Clients, Packets: b.reader.packets})
		switch {
		case errors.Is(err, capture.ErrNoClient) && !v.Tor:
			b.file.Err = hint.Wrap(err, hint.ClientAddress{})
			return nil
		case errors.Is(err, capture.ErrNoClient):
			return hint.Wrap(err, hint.ClientAddress{})
		case err != nil:
			return err
		case v.Trace.Len() > maxCells:
			return errTooManyCells
		}
		if v.CutOff {
			b.note(cutCapture, 0)
		}
		if v.HeadersOnly {
			b.note(headersOnly, 0)
		}
		b.notes.Add(otherClients, v.OtherClients, b.file.Path, 0)
		b.notes.Add(besideTor, v.NotTor, b.file.Path, 0)
		b.notes.Add(captureGaps, v.Gaps, b.file.Path, 0)
		b.keep(record.Record{Trace: v.Trace})
		return nil
	})
}

// isOriginal recognizes the copy that tor-browser-crawler keeps of a capture before it filters that.
// In an archive, the filtered one is taken to be there.
func (r *reading) isOriginal() bool {
	if !strings.HasSuffix(r.file.Name, ".original") {
		return false
	}
	if r.in.DiskPath == "" {
		return !r.file.Named
	}
	_, err := os.Stat(strings.TrimSuffix(r.in.DiskPath, ".original"))
	return err == nil
}

func captures(files []*record.File) (tor, others []*record.File) {
	for _, f := range files {
		switch {
		case f.Format != pcapFormat{}.name() || len(f.Records) == 0 && f.Err == nil:
		case f.Err != nil || f.Records[0].Summary.Sized:
			others = append(others, f)
		default:
			tor = append(tor, f)
		}
	}
	return tor, others
}

// mixesTraffic reports whether some captures have cells, but too few for the others to be failed visits.
func mixesTraffic(files []*record.File) bool {
	tor, others := captures(files)
	return len(tor) > 0 && len(tor) < 3*len(others)
}

// dropStrayTraffic leaves out the captures of a Tor crawl that hold only something else.
func dropStrayTraffic(files []*record.File, notes *record.Notes) error {
	tor, others := captures(files)
	for _, f := range others {
		if len(tor) == 0 && f.Err != nil {
			return f.Blame(f.Err)
		} else if len(tor) == 0 {
			notes.Add(packetCapture, 1, f.Path, 0)
			continue
		}
		notes.Add(strayCapture, 1, f.Path, 0)
		f.Run = record.Run{Gaps: 1}
	}
	return nil
}
