package logfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/result"
)

const samples = "testdata/samples"

func TestSamples(t *testing.T) {
	rows := []string{"clean/privoxy-requests.log\t6\t1\t4\t2"}
	for _, dir := range []string{"", "more/"} {
		expected, err := os.ReadFile(filepath.Join(samples, dir, "expected.tsv"))
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range strings.Split(strings.TrimSpace(string(expected)), "\n")[1:] {
			rows = append(rows, dir+row)
		}
	}
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		t.Run(fields[0], func(t *testing.T) {
			r, err := hostlog.Inspect(t.Context(), Open([]string{filepath.Join(samples, fields[0])}, Options{}), hostlog.InspectOptions{})
			if fields[1] == "refuse" {
				wantError(t, err, "date order")
				return
			} else if err != nil {
				t.Fatal(err)
			}
			for i, name := range []string{"requests", "users", "hosts", "days"} {
				if m, _ := r.Metric(name); fmt.Sprint(m.Value) != fields[1+i] {
					t.Errorf("%s = %v, want %s", name, m.Value, fields[1+i])
				}
			}
		})
	}
}

// changed is when the tests' files were last changed.
var changed = time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)

// folder writes files, given as names and contents in turn, to a new working directory.
func folder(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		made := os.MkdirAll(filepath.Dir(file[0]), 0o700)
		if err := errors.Join(made, os.WriteFile(file[0], []byte(file[1]), 0o600), os.Chtimes(file[0], changed, changed)); err != nil {
			t.Fatal(err)
		}
	}
}

// read returns a line for each request, sorted, and the warnings.
func read(ctx context.Context, options Options, paths ...string) (requests, warnings string, err error) {
	files := Open(paths, options)
	log, err := files.Log(ctx)
	if err != nil {
		return "", "", err
	}
	var lines []string
	for _, r := range log.Requests {
		lines = append(lines, time.Unix(r.Time, 0).UTC().Format(time.DateTime)+" "+log.Users[r.User]+" "+log.Hosts[r.Host])
	}
	slices.Sort(lines)
	var r result.Result
	files.Annotate(&r)
	for _, h := range r.Hints {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%T%+[1]v", h.Value))
	}
	return strings.Join(lines, "\n"), strings.Join(r.Warnings, "\n"), nil
}

// wantError looks for want in the text of err, and in the type and value of its hint.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(fmt.Sprintf("%v %T%+[2]v", err, hint.Of(err)), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// A trial is a file and what must come of it. Neither an error nor a warning may name a user or a host.
type trial struct {
	name, text string
	options    Options
	want       string // the requests
	warning    string // part of the warnings
	refusal    string // part of the error
}

func try(t *testing.T, trials []trial) {
	t.Helper()
	for _, trial := range trials {
		t.Run(trial.name, func(t *testing.T) {
			folder(t, "log", trial.text)
			got, warnings, err := read(t.Context(), trial.options, "log")
			for _, name := range []string{"avery", ".example", "192.0.2"} {
				if said := fmt.Sprint(warnings, err); strings.Contains(said, name) {
					t.Errorf("%q gives away %q", said, name)
				}
			}
			if trial.refusal != "" {
				wantError(t, err, trial.refusal)
			} else if err != nil || got != trial.want || !strings.Contains(warnings, trial.warning) {
				t.Errorf("got\n%s\nwith the warnings %q and the error %v; want\n%s\nwith %q", got, warnings, err, trial.want, trial.warning)
			}
		})
	}
}

// What most trials must give.
const (
	byName    = "2024-03-04 08:00:00 avery a.example"
	byOther   = "2024-03-04 08:00:00 avery b.example"
	byAddress = "2024-03-04 08:00:00 192.0.2.1 a.example"

	header  = "time,user,host\n"
	goodRow = "2024-03-04 08:00:00,avery,a.example\n"
)

func TestUnreadableLines(t *testing.T) {
	many := strings.Repeat(goodRow, 100)
	try(t, []trial{
		{
			name: "a few are reported", text: header + many + "avery\nsoon,avery,a.example\n" + goodRow,
			want: strings.Repeat(byName+"\n", 100) + byName, warning: "not understood: 1, at log:103",
		},
		{name: "many are an error", text: header + many + strings.Repeat("avery\n", 6), refusal: "log:102: 6 of 106 lines cannot be read"},
		{name: "all are an error", text: header + "soon,avery,a.example\n", refusal: "hint.TimeFormat"},
		{name: "a long line", text: header + goodRow + strings.Repeat("a", format.MaxLine+1) + "\n", refusal: "log:3: a line is above the limit"},
		{name: "a line at the limit", text: header + goodRow + strings.Repeat("a", format.MaxLine) + "\n", want: byName, warning: "log:3"},
		{name: "a long name", text: header + goodRow + "1709539200,avery," + strings.Repeat("a", 1025), want: byName, warning: "1,024"},
		{name: "no users", text: header + "2024-03-04 08:00:00,,a.example\n", refusal: "hint.UserColumnOrFile"},
		{name: "prose", text: "Dear client of dnsmasq,\nthis is\nnot a log,\navery\n", refusal: "not in a known log format"},
		{name: "the wrong format", text: header + goodRow, options: Options{Format: "squid"}, refusal: "2 of 2 lines"},
		{name: "an empty file"},
	})
}

func compressed(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	fmt.Fprint(w, text)
	w.Close()
	return b.String()
}

func TestFolderIsOneLog(t *testing.T) {
	folder(t,
		"README", "The logs of March.\n",
		"make.py", "import os\nos.chdir('.')\nprint(f'{t} dnsmasq[1]: query[A] {h} from {c}')\n",
		"conn.log", "#fields\tts\tid.orig_h\n1709539200\t192.0.2.1\n",
		"access.csv", header+"04/03/2024 08:00,avery,a.example\n", // only the next file settles this date
		"access.csv.1.gz", compressed("host;time;user\nb.example;29/02/2024 08:00;avery\n"),
	)
	got, warnings, err := read(t.Context(), Options{}, ".")
	if want := "2024-02-29 08:00:00 avery b.example\n" + byName; err != nil || got != want {
		t.Errorf("got\n%s\n%v", got, err)
	}
	if !strings.Contains(warnings, "skipped README") || !strings.Contains(warnings, "skipped conn.log: this Zeek log names no hosts") {
		t.Errorf("the warnings are %q", warnings)
	}
	_, _, err = read(t.Context(), Options{}, "access.csv", "README")
	wantError(t, err, "name their folder")
}

func TestFileBesideItsCompressedCopyCountsOnce(t *testing.T) {
	folder(t, "log", header+goodRow, "log.gz", compressed(header+goodRow))
	if got, warnings, err := read(t.Context(), Options{}, "."); err != nil || got != byName || !strings.Contains(warnings, "skipped log.gz") {
		t.Errorf("got %q, %q, %v", got, warnings, err)
	}
}

func TestALongerFileIsNoCopy(t *testing.T) {
	short := header + strings.Repeat(goodRow, 5000) // more than a head
	long := short + goodRow
	folder(t, "a", short, "a.gz", compressed(long), "b", long, "b.gz", compressed(short), "c", short, "c.gz", compressed(short))
	for _, paths := range [][]string{{"a", "a.gz"}, {"b.gz", "b"}} {
		_, _, err := read(t.Context(), Options{}, paths...)
		wantError(t, err, "leave out the shorter one")
	}
	for paths, want := range map[string]int{"a.gz a": 5001, "b b.gz": 5001, "c c.gz": 5000, "c.gz c": 5000} {
		if got, _, err := read(t.Context(), Options{}, strings.Fields(paths)...); err != nil || strings.Count(got, "avery") != want {
			t.Errorf("%s: got %d requests, %v", paths, strings.Count(got, "avery"), err)
		}
	}
}

func TestFilesWithTheSameColumnsHaveTheSameHost(t *testing.T) {
	const header, row = "time,user,host,query\n", "1709539200,avery,dns.example,"
	folder(t, "1", header+row+"a.example\n"+row+"b.example\n", "2", header+row+"b.example\n")
	if got, _, err := read(t.Context(), Options{}, "."); err != nil || got != byName+"\n"+byOther+"\n"+byOther {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFilePerUser(t *testing.T) {
	const line = "2024-03-04 08:00:00.100 7f3a5c7fe6c0 Request: a.example/\n"
	folder(t, "al.log", line, "al.log.1.gz", compressed(line), "bo.1", line, "bo.2", "time,url\n1709539200,http://a.example/\n")
	got, warnings, err := read(t.Context(), Options{}, ".")
	got = strings.NewReplacer("2024-03-04 08:00:00 ", "", " a.example", "").Replace(got)
	if err != nil || got != "al.log\nal.log\nbo.1\nbo.2" || !strings.Contains(warnings, "each file counts as one user") {
		t.Errorf("got %q, %q, %v", got, warnings, err)
	}
}

func TestLocalProxiesShareAnAddress(t *testing.T) {
	const line = `127.0.0.1 - - [04/Mar/2024:08:00:00 +0000] "CONNECT a.example:443 HTTP/1.1" 200 700`
	folder(t, "al.log", line, "bo.log", line)
	if _, warnings, err := read(t.Context(), Options{}, "."); err != nil || !strings.Contains(warnings, "hint.UserPerFile") {
		t.Errorf("got %q, %v", warnings, err)
	}
	if got, _, err := read(t.Context(), Options{UserPerFile: true}, "."); err != nil || !strings.Contains(got, " bo.log ") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCutOffCompressedFileIsRefused(t *testing.T) {
	whole := compressed(header + strings.Repeat(goodRow, 100_000))
	folder(t, "log.gz", whole[:len(whole)*9/10], "short.gz", whole[:60])
	for _, name := range []string{"log.gz", "short.gz"} {
		_, _, err := read(t.Context(), Options{}, name)
		wantError(t, err, "the file is cut off")
	}
}

func TestCanceledReading(t *testing.T) {
	folder(t, "log", header+strings.Repeat(goodRow, 200_000))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Open([]string{"log"}, Options{Progress: func(int, int) { cancel() }}).Sessions(ctx, hostlog.Cut{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
