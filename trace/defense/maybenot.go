package defense

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense/maybenot"
)

var maybenotKind = kind{
	name: "maybenot", argument: "FILE", summary: "runs the machines of a .def file, or machine strings", needsLink: true,
	presets: func() []preset { return []preset{{"", &machines{tail: 10}}} },
}

// machines are Maybenot defenses, of which each visit draws one.
type machines struct {
	defenses []maybenot.Defense
	// The caps for all machines of a side. Other than 0, they take the place of the file's.
	clientPadding, clientBlocking, serverPadding, serverBlocking float64
	// The most round trips that are simulated after the last real cell. Many machines never stop.
	tail int
}

func (m *machines) settings() []setting {
	return []setting{
		{"client-padding", &m.clientPadding, 0, 1},
		{"client-blocking", &m.clientBlocking, 0, 1},
		{"server-padding", &m.serverPadding, 0, 1},
		{"server-blocking", &m.serverBlocking, 0, 1},
		{"tail", &m.tail, 0, 100_000},
	}
}

// written matches machines that are written out in place of a file. After its version, a string begins with zlib's header.
var written = regexp.MustCompile(`^(?i:client=|server=)|^\d\de[AFJN][\w+/]{6,}=*($|[,:])`)

func (m *machines) load(argument string) (file string, err error) {
	var source io.Reader = strings.NewReader(argument)
	if !written.MatchString(argument) {
		f, err := os.Open(argument)
		if err != nil {
			return "", hint.Wrap(err, hint.DefenseFile{})
		}
		defer f.Close()
		source, file = f, argument
	}
	switch m.defenses, err = maybenot.Read(source); {
	case err == nil:
		return file, nil
	case file == "":
		return "", fmt.Errorf("maybenot:%s: %w", abbreviate(argument), err)
	default:
		return "", hint.Wrap(fmt.Errorf("%s: %w", file, err), hint.DefenseFile{})
	}
}

var longMachine = regexp.MustCompile(`((?:^|[=,:])\d\de[AFJN])[\w+/]{8,}([\w+/]{8})`)

// abbreviate cuts the machine strings in a text down to their checksums, which tell them apart.
func abbreviate(text string) string { return longMachine.ReplaceAllString(text, "$1...$2") }

func (m *machines) simulate(t trace.Trace, l *Link, rng *rand.Rand) (trace.Trace, error) {
	i := rng.IntN(len(m.defenses))
	d := m.defenses[i]
	d.Client.MaxPaddingFraction = cmp.Or(m.clientPadding, d.Client.MaxPaddingFraction)
	d.Client.MaxBlockingFraction = cmp.Or(m.clientBlocking, d.Client.MaxBlockingFraction)
	d.Server.MaxPaddingFraction, d.Server.MaxBlockingFraction = m.serverPadding, m.serverBlocking
	tail := 2 * l.Delay * time.Duration(m.tail)
	t, stopped, err := d.Simulate(t, maybenot.Options{Delay: l.Delay, PacketsPerSecond: l.rate(t, 0), Tail: tail}, rng)
	switch {
	case err != nil && len(m.defenses) > 1:
		return t, fmt.Errorf("defense %d of %d: %w", i+1, len(m.defenses), err)
	case err == nil && !stopped:
		return t, errRunningOn
	}
	return t, err
}
