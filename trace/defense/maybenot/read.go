package maybenot

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// mostFileBytes bounds a file, and also its machines once unpacked.
const mostFileBytes = 256 << 20

var (
	jsonLine    = regexp.MustCompile(`(?m)^[ \t]*\{`)
	defenseLine = regexp.MustCompile(`(?i)^\{.*"(client|server)"`)
)

// Read reads defenses in either of two forms. An error gives the line.
//
// A .def file has a line of description, then a defense on each line, as JSON with the lists "client" and "server".
//
// Any other file is one defense: machine strings, each after the word client or server.
// Two strings without these words are the client's and the server's. A # starts a comment.
func Read(r io.Reader) ([]Defense, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, textunicode.BOMOverride(transform.Nop)), mostFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > mostFileBytes {
		return nil, errors.New("the file is larger than 256 MiB")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if jsonLine.MatchString(text) {
		return new(reader).defenses(text)
	}
	return new(reader).strings(text)
}

type reader struct {
	unpacked int
}

func (r *reader) add(to *Side, text string) error {
	m, err := ParseMachine(text)
	if err != nil {
		return err
	}
	if r.unpacked += m.size; r.unpacked > mostFileBytes {
		return errors.New("the machines so far unpack to more than 256 MiB")
	}
	to.Machines = append(to.Machines, m)
	return nil
}

func (r *reader) defenses(text string) (defenses []Defense, err error) {
	number, first := 0, true
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		description := first && !defenseLine.MatchString(line)
		if first = false; description {
			continue
		}
		d, err := r.defense(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		defenses = append(defenses, d)
	}
	if len(defenses) == 0 {
		return nil, errors.New(`no line has a defense, which is JSON with the lists "client" and "server"`)
	}
	return defenses, nil
}

func (r *reader) defense(line string) (Defense, error) {
	var fields struct {
		Client, Server []string
		Padding        float64 `json:"max_padding_frac"`
		Blocking       float64 `json:"max_blocking_frac"`
	}
	const form = `a defense is one line of JSON with the lists of strings "client" and "server"`
	if err := json.Unmarshal([]byte(line), &fields); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return Defense{}, fmt.Errorf("%w; %s", syntax, form)
		}
		return Defense{}, errors.New(form)
	}
	if fields.Client == nil || fields.Server == nil {
		return Defense{}, errors.New(form)
	}
	d := Defense{Client: Side{MaxPaddingFraction: fields.Padding, MaxBlockingFraction: fields.Blocking}}
	for i, text := range fields.Client {
		if err := r.add(&d.Client, text); err != nil {
			return d, fmt.Errorf("client machine %d: %w", i+1, err)
		}
	}
	for i, text := range fields.Server {
		if err := r.add(&d.Server, text); err != nil {
			return d, fmt.Errorf("server machine %d: %w", i+1, err)
		}
	}
	return d, d.check()
}

var sideName = regexp.MustCompile(`(?i)\b(client|server)=`)

func (r *reader) strings(text string) ([]Defense, error) {
	var d Defense
	var unnamed Side
	to, number := &unnamed, 0
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		apart := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`,:"'`, c) }
		for word := range strings.FieldsFuncSeq(sideName.ReplaceAllString(line, "$1 "), apart) {
			switch strings.ToLower(word) {
			case "client":
				to = &d.Client
			case "server":
				to = &d.Server
			case "=":
			default:
				if err := r.add(to, word); err != nil {
					return nil, fmt.Errorf("line %d: %w", number, err)
				}
			}
		}
	}
	switch n := len(unnamed.Machines); {
	case r.unpacked == 0:
		return nil, errors.New("found no machine")
	case n == 2 && to == &unnamed:
		d.Client.Machines, d.Server.Machines = unnamed.Machines[:1:1], unnamed.Machines[1:]
	case n > 0:
		return nil, errors.New("cannot tell at which side each machine runs; put the word client or server before it")
	}
	if err := d.check(); err != nil {
		return nil, err
	}
	return []Defense{d}, nil
}
