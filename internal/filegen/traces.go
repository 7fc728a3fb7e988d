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
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/telltale-privacy/telltale/internal/capturegen"
	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

// TraceFormats lists what [WriteTraces] can write.
func TraceFormats() []string {
	return []string{
		"wang", "npz", "gwf", "maybenot", "circpad", "df", "pcap", "pcapng",
		"wfdef", "signed-times", "pairs", "dict", "pcap-headers", "pcap-udp",
	}
}

// WriteTraces writes traces to path, which becomes a file for npz, gwf and dict, and otherwise a folder.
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
		return eachTrace(path, traces, "%d-%d.pcap", captured(capturegen.RawIP.Pcap))
	case "pcapng":
		return eachTrace(path, traces, "%d-%d.pcapng", captured(capturegen.RawIP.Pcapng))
	case "pcap-headers":
		short := capturegen.RawIP
		short.Snaplen = 40
		return eachTrace(path, traces, "%d-%d.pcap", captured(short.Pcap))
	case "pcap-udp":
		return eachTrace(path, traces, "%d-%d.pcap", writeDatagrams)
	case "wfdef":
		return eachTrace(path, traces, "%d-%d.cell", cellLines("1650%015[2]d\t536\t0\n", "1650%015[2]d\t0\t-536\n"))
	case "signed-times":
		return eachTrace(path, traces, "%d-%d", cellLines("%.6[1]f1\n", "-%.6[1]f1\n")) // the last digit gives time 0 a sign
	case "pairs":
		return output.Folder(path, func(dir string) error { return writePairs(dir, traces) })
	case "dict":
		return buffered(path, func(w *bufio.Writer) { writeDict(w, traces) })
	}
	return fmt.Errorf("cannot write synthetic traces in the format %q", format)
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
func captured(file func([]capturegen.Packet) []byte) func(*bufio.Writer, trace.Trace) {
	return func(w *bufio.Writer, t trace.Trace) {
		_, _ = w.Write(file(capturegen.Open("192.0.2.1:50000", "198.51.100.1:9001").SendTrace(t).Packets)) // w remembers an error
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

// writeDatagrams writes each cell as a packet of a VPN.
func writeDatagrams(w *bufio.Writer, t trace.Trace) {
	t.Sizes = make([]int32, len(t.Directions))
	for i := range t.Sizes {
		t.Sizes[i] = int32(100 + i%7*150)
	}
	_, _ = w.Write(capturegen.RawIP.Pcap(capturegen.Datagrams("10.0.0.2:50000", "198.51.100.1:51820", t))) // w remembers an error
}

// writePairs writes an array of shape (traces, cells, 2) with times and directions, and one of labels.
func writePairs(dir string, traces []trace.Trace) error {
	width := slices.MaxFunc(traces, func(a, b trace.Trace) int { return a.Len() - b.Len() }).Len()
	labels := npy.AppendHeader(nil, "<i8", len(traces))
	for _, site := range siteNumbers(traces) {
		labels = binary.LittleEndian.AppendUint64(labels, uint64(site))
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, "y.npy"), labels, 0o600), buffered(filepath.Join(dir, "X.npy"), func(w *bufio.Writer) {
		_, _ = w.Write(npy.AppendHeader(nil, "<f4", len(traces), width, 2)) // w remembers an error
		for _, t := range traces {
			row := make([]float32, 2*width)
			for i, direction := range t.Directions {
				row[2*i], row[2*i+1] = float32(t.Times[i].Seconds()), float32(direction)
			}
			_ = binary.Write(w, binary.LittleEndian, row)
		}
	}))
}

// writeDict writes a pickle of a dict from each site's number to its visits, as lists of direction times seconds.
func writeDict(w *bufio.Writer, traces []trace.Trace) {
	sites := siteNumbers(traces)
	visits := make([][]byte, slices.Max(sites)+1)
	for i, t := range traces {
		list := []byte("](")
		for c, direction := range t.Directions {
			list = binary.BigEndian.AppendUint64(append(list, 'G'), math.Float64bits(float64(direction)*(t.Times[c].Seconds()+0.5)))
		}
		visits[sites[i]] = append(append(visits[sites[i]], list...), 'e')
	}
	fmt.Fprint(w, "\x80\x02}")
	for site, lists := range visits {
		fmt.Fprintf(w, "I%d\n](%ses", site, lists)
	}
	fmt.Fprint(w, ".")
}
