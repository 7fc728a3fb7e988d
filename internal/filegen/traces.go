// Package filegen writes the traces of package tracegen and the logs of package loggen as files, in each format
// that Telltale reads. It serves tests and benchmarks, and is no part of the program.
package filegen

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/telltale-privacy/telltale/internal/capture/capturetest"
	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

// TraceFormats lists what [WriteTraces] can write.
func TraceFormats() []string {
	return []string{"wang", "npz", "gwf", "maybenot", "circpad", "df", "pcap", "pcapng"}
}

// WriteTraces writes traces to path, which becomes a file for npz and gwf, and otherwise a folder.
func WriteTraces(ctx context.Context, format, path string, traces []trace.Trace) error {
	switch format {
	case "npz":
		return output.File(path, func(w io.Writer) error { return tracefile.WriteNPZ(ctx, w, &trace.Dataset{Traces: traces}) })
	case "gwf":
		return buffered(path, func(w *bufio.Writer) {
			for _, t := range traces {
				fmt.Fprintf(w, "%s%s\n", gwf.Prefix, gwf.Append(nil, t, 443))
			}
		})
	case "df":
		return output.Folder(path, func(dir string) error { return writePickles(dir, traces) })
	case "wang":
		return eachTrace(path, traces, "%d-%d", cellLines("%.6[1]f\t1\n", "%.6[1]f\t-1\n"))
	case "maybenot":
		return eachTrace(path, traces, "%d/%d.log", cellLines("%[2]d,s,514\n", "%[2]d,r,514\n"))
	case "circpad":
		const event = "%016[2]d circpad_cell_event_nonpadding_"
		return eachTrace(path, traces, "monitored/%d0-%d.trace", cellLines(event+"sent\n", event+"received\n"))
	case "pcap":
		return eachTrace(path, traces, "%d-%d.pcap", captured(capturetest.RawIP.Pcap))
	case "pcapng":
		return eachTrace(path, traces, "%d-%d.pcapng", captured(capturetest.RawIP.Pcapng))
	}
	return fmt.Errorf("cannot make up traces in the format %q", format)
}

// buffered writes a file through a writer that remembers its first error.
func buffered(path string, write func(*bufio.Writer)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	write(w)
	return errors.Join(w.Flush(), file.Close())
}

// siteNumbers numbers the traces' sites in order of appearance.
func siteNumbers(traces []trace.Trace) []int {
	known, numbers := map[string]int{}, make([]int, len(traces))
	for i, t := range traces {
		if _, ok := known[t.Site]; !ok {
			known[t.Site] = len(known)
		}
		numbers[i] = known[t.Site]
	}
	return numbers
}

// eachTrace writes a file for each trace. The pattern of its name takes the numbers of the site and the visit.
// Only Wang's format can mark an unmonitored trace: by a bare number.
func eachTrace(dir string, traces []trace.Trace, pattern string, write func(*bufio.Writer, trace.Trace)) error {
	visits := map[int]int{}
	for i, site := range siteNumbers(traces) {
		name := fmt.Sprintf(pattern, site, visits[site])
		if traces[i].Site == "" {
			name = fmt.Sprint(visits[site])
		}
		visits[site]++
		if err := buffered(filepath.Join(dir, name), func(w *bufio.Writer) { write(w, traces[i]) }); err != nil {
			return err
		}
	}
	return nil
}

// cellLines writes a line for each cell. The layouts take its time in seconds and in nanoseconds.
func cellLines(outgoing, incoming string) func(*bufio.Writer, trace.Trace) {
	return func(w *bufio.Writer, t trace.Trace) {
		for i, direction := range t.Directions {
			layout := incoming
			if direction == trace.Outgoing {
				layout = outgoing
			}
			fmt.Fprintf(w, layout, t.Times[i].Seconds(), t.Times[i].Nanoseconds())
		}
	}
}

// captured writes a TCP handshake, and then each cell as one TLS 1.3 record in one packet.
func captured(file func([]capturetest.Packet) []byte) func(*bufio.Writer, trace.Trace) {
	return func(w *bufio.Writer, t trace.Trace) {
		_, _ = w.Write(file(capturetest.Open("192.0.2.1:50000", "198.51.100.1:9001").SendTrace(t).Packets)) // w remembers an error
	}
}

// writePickles writes directions and labels as Deep Fingerprinting's pair of Python 2 pickles.
func writePickles(dir string, traces []trace.Trace) error {
	const cells = 5000
	var rows, labels []byte
	for i, site := range siteNumbers(traces) {
		row := make([]byte, cells)
		for c, direction := range traces[i].Directions[:min(cells, len(traces[i].Directions))] {
			row[c] = byte(direction)
		}
		rows, labels = append(rows, row...), binary.LittleEndian.AppendUint64(labels, uint64(site))
	}
	array := func(name, dtype, shape string, values []byte) error {
		return buffered(filepath.Join(dir, name), func(w *bufio.Writer) {
			fmt.Fprintf(w, "\x80\x02cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01(%st", shape)
			fmt.Fprintf(w, "cnumpy\ndtype\nU\x02%sK\x00K\x01\x87R(K\x03U\x01<NNNI-1\nI-1\nK\x00tb\x89", dtype)
			fmt.Fprintf(w, "T%s%stb.", binary.LittleEndian.AppendUint32(nil, uint32(len(values))), values)
		})
	}
	return errors.Join(
		array("X_train_NoDef.pkl", "i1", fmt.Sprintf("I%d\nI%d\n", len(traces), cells), rows),
		array("y_train_NoDef.pkl", "i8", fmt.Sprintf("I%d\n", len(traces)), labels))
}
