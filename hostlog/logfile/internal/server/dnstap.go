package server

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	tap "github.com/dnstap/golang-dnstap"
	"github.com/miekg/dns"
	"google.golang.org/protobuf/proto"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
)

// Dnstap is a Frame Streams file of dnstap messages, as BIND, Unbound, Knot, CoreDNS and dnsdist write.
var Dnstap = format.Format{Name: "dnstap", Match: format.ByMagic("a dnstap file", startFrame), Read: readDnstap}

// startFrame is the control frame that announces the type of the content.
const startFrame = "\x00\x00\x00\x00\x00\x00\x00\x22\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x16protobuf:dnstap.Dnstap"

func readDnstap(_ context.Context, f *format.File, sink format.Sink) error {
	columns := format.FieldColumns([]string{"type"}, f.Options)
	e, start, hasQueries := columns.NewEntry(), tapReader{from: strings.NewReader(f.Head.Text)}, false
	for !hasQueries && start.next() == nil {
		_, v := start.parse(e)
		hasQueries = v == format.Request
	}
	if err := sink.Begin(columns, hasQueries); err != nil {
		return err
	}
	r := tapReader{from: f}
	for frame := 1; ; frame++ {
		switch err := r.next(); {
		case errors.Is(err, io.ErrUnexpectedEOF): // the server is still writing
			sink.Add(e, format.BadLine)
			return sink.Commit()
		case errors.Is(err, io.EOF):
			return sink.Commit()
		case errors.Is(err, errLargeFrame):
			return fmt.Errorf("%s:%d: %w", f.Path, frame, err)
		case err != nil:
			return err
		}
		seconds, v := r.parse(e)
		at, fault := logtime.Instant(int64(seconds))
		if seconds == 0 {
			fault = logtime.Missing
		}
		if sink.AddAt(at, fault, e, v); frame%format.BatchRows == 0 {
			if err := sink.Commit(); err != nil {
				return err
			}
		}
	}
}

var errLargeFrame = errors.New("the dnstap file is damaged: a message is above the limit of 1 MiB; copy it again")

// A tapReader reads the frames itself, since the library's reader stops at the end of the first of several joined files.
type tapReader struct {
	from    io.Reader
	frame   []byte
	message tap.Dnstap
}

// next reads the next data frame. Each follows its length, and a length of zero announces a control frame.
func (r *tapReader) next() error {
	for control := false; ; {
		if err := r.read(4); err != nil {
			return err
		}
		switch size := binary.BigEndian.Uint32(r.frame); {
		case size > format.MaxLine:
			return errLargeFrame
		case size == 0:
			control = true
		default:
			if err := r.read(int(size)); errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			} else if err != nil || !control {
				return err
			}
			control = false
		}
	}
}

func (r *tapReader) read(size int) error {
	r.frame = slices.Grow(r.frame[:0], size)[:size]
	_, err := io.ReadFull(r.from, r.frame)
	return err
}

// parse fills in e from the latest frame, and returns its time.
func (r *tapReader) parse(e *format.Entry) (seconds uint64, v format.Outcome) {
	if proto.Unmarshal(r.frame, &r.message) != nil {
		return 0, format.BadLine
	}
	m := r.message.GetMessage()
	packet, seconds, v := m.GetQueryMessage(), m.GetQueryTimeSec(), format.Request
	switch m.GetType() {
	case tap.Message_CLIENT_QUERY, tap.Message_AUTH_QUERY:
	case tap.Message_CLIENT_RESPONSE, tap.Message_AUTH_RESPONSE:
		packet, seconds, v = m.GetResponseMessage(), m.GetResponseTimeSec(), format.Reply
	default:
		return 0, format.OwnLookup
	}
	const headerSize = 12
	if len(packet) < headerSize || packet[2]>>3&0xf != dns.OpcodeQuery || binary.BigEndian.Uint16(packet[4:]) == 0 {
		return 0, format.OtherMessage // an update, a notice or no question
	}
	name, end, err := dns.UnpackDomainName(packet, headerSize)
	if err != nil || end+2 > len(packet) {
		return 0, format.OtherMessage // a client's malformed query
	}
	e.Host, e.Client = strings.TrimSuffix(name, "."), ""
	e.Extra[0] = dns.Type(binary.BigEndian.Uint16(packet[end:])).String()
	if address, ok := netip.AddrFromSlice(m.GetQueryAddress()); ok {
		e.Client = address.Unmap().String()
	}
	return seconds, v
}
