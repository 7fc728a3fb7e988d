package tracefile

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTextFiles(t *testing.T) {
	const plain, sized = "+0 -0.5 -0.5", "+0:600 -0.5:52 -0.5:52"
	logLine := func(rest string) string {
		return "Jan 01 00:00:00.000 [info] circpad_trace_event(): timestamp=" + rest + "\n"
	}
	for name, c := range map[string]struct{ text, cells, warning string }{
		"no last line feed":    {"0.0\t1\n0.5\t-1\n0.5\t-1", plain, ""},
		"crlf and blanks":      {"0.0\t1\r\n\r\n0.5\t-1\r\n\t\r\n0.5\t-1\r\n", plain, ""},
		"carriage returns":     {"0.0\t1\r0.5\t-1\r0.5\t-1\r", plain, ""},
		"utf-8 mark":           {"\xef\xbb\xbf0.0\t1\n0.5\t-1\n0.5\t-1\n", plain, ""},
		"utf-16":               {"\xff\xfe" + strings.Join(strings.Split("0.0\t1\n0.5\t-1\n0.5\t-1\n", ""), "\x00") + "\x00", plain, ""},
		"spaces":               {"  0.0   +1\n0.5  -1 \n0.5 -1\n", plain, ""},
		"quotes":               {`"0","1"` + "\n" + `"0,5","-1"` + "\n0.5, -1\n", plain, ""},
		"decimal commas":       {"0;1\n0,5;-1\n0,5\t-1,0\n", plain, ""},
		"savetxt":              {"0.0e+00 1.0e+00\n5.0e-01 -1.0e+00\n5.0e-01 -1.0e+00\n", plain, ""},
		"third column":         {"0.0\t1\t9\n0.5\t-1\t9\n0.5\t-1\t9\n", plain, ""},
		"title and header":     {"My trace\n\ntime,direction\n0.0,1\n0.5,-1\n0.5,-1\n", plain, "heading lines were passed over: 2"},
		"data frame":           {",size,direction,timestamp\n0,600,1,0.0\n1,52,-1,0.5\n2,52,-1,0.5\n", sized, "heading"},
		"minus sign":           {"0.0\t1\n0.5\t\u22121\n0.5\t\t-1\n", plain, ""},
		"clock times":          {"1700000000.25\t1\n1700000000.75\t-1\n1700000000.75\t-1\n", plain, ""},
		"negative times":       {"-0.5\t1\n0.0\t-1\n0.0\t-1\n", plain, ""},
		"exponent":             {"0\t1\n9.5e-07\t-1\n", "+0 -0.00000095", ""},
		"out of order":         {"2.0\t1\n1.0\t-1\n3.0\t1\n", "+1 -0 +2", ""},
		"whole seconds":        {"0\t1\n2\t-1\n", "+0 -2", ""},
		"nanoseconds":          {"0 1\n500000000 -1\n60000000000 -1\n", "+0 -0.5 -60", "read as nanoseconds"},
		"no times":             {"1\n-1\n-1\n", "+ - -", ""},
		"sizes":                {"0.0\t600\n0.5\t-1500\n0.5\t-888\n", "+0:600 -0.5:1500 -0.5:888", ""},
		"cell sizes and marks": {"0.0\t512\n0.5\t-512\n0.5\t-888\n", "+0 -0.5 -0.5p", ""},
		"size zero":            {"0.0\t600\n0.1\t0\n0.5\t-52\n0.5\t-52\n", sized, "size 0"},
		"marks":                {"0.0\t1\n0.5\t-888\n0.5\t-888\n1.0\t999\n", "+0 -0.5p -0.5p +1p", ""},
		"near repeats":         {"0.12345678901\t-1\n0.12345679901\t-1\n1.12345679901\t-1\n", "-0 -0.00000001 -1.00000001", ""},
		"broken first line":    {"\t1\n0.0\t1\n0.5\t-1\n0.5\t-1\n", plain, "0-0 line 1"},
		"broken line":          {"0.0\t1\n0.5\t-1\n0.5\t-1\nnan\t1\n0.7", plain, "0-0 line 4, "},

		"sizes apart":           {"0.0 1 600\n0.5 -1 52\n0.5 -1 52\n", sized, ""},
		"sizes alone":           {"600\n-1500\n-1500\n", "+:600 -:1500 -:1500", ""},
		"a counter":             {"0.0 1 100\n0.5 -1 101\n0.5 -1 102\n", plain, ""},
		"a dummy flag":          {"0.0 600 0\n0.5 -52 1\n0.5 -52 0\n", sized, ""},
		"one packet size":       {"0.0 1500\n0.5 -1500\n", "+0:1500 -0.5:1500", ""},
		"other codes":           {"0.0\t1\n0.5\t-2\n0.5\t-1\n", plain, ""},
		"whole cells and marks": {"0.0\t512\n0.5\t-1024\n0.5\t888\n", "+0:512 -0.5:1024 +0.5:512p", ""},
		"sizes and marks": {"0\t600\n0\t-52\n" + strings.Repeat("0\t888\n0\t-888\n", 3),
			"+0:600 -0:52" + strings.Repeat(" +0:600p -0:52p", 3), ""},

		"signed seconds":     {"0.25\n-0.75\n-0.75\n", plain, ""},
		"signed from zero":   {"time\r\n0.0\r\n-0.5\r\n\"-0.5\"\r\n", plain, "heading"},
		"signed nanoseconds": {"7\n-500000007\n-5.00000007e+08\n", plain, "nanoseconds"},

		"wfdef":         {"1650000000000000000\t536\t0\n1650000000500000000\t-536\t0\n1650000000500000000\t-536\t0\n", plain, ""},
		"wfdef frames":  {"0,1072,0\n0.5,-100,-436\n1,-536,-536\n2,0,0\n2,0,536\n", "+0 +0 -0.5 -1 -1p +2p", ""},
		"wfdef savetxt": {"1.65e+18 5.36e+02 0.0e+00\n1.650000004e+18 -0.0e+00 -5.36e+02\n", "+0 -4p", ""},
		"wfdef log":     {"[NOTICE]: launched\n05:27:50 [INFO]: [TRACE_LOG] 1650000000000000000 0 536\n05:27:50 [INFO]: stop\n", "+0p", ""},

		"maybenot":          {"0,s\n500000000,r,1420\n500000000,r,514\n", plain, ""},
		"maybenot packets":  {"0,s,600\n500000000,r,52\n500000000,r,52\n", sized, ""},
		"maybenot defended": {"0,sn,514\n500000000,rp,514\n500000000,rn\n600000000,sp\n", "+0 -0.5p -0.5 +0.6p", ""},
		"maybenot floats":   {"0.0,s\n5e+08,r\n500000000.0,r\n", plain, ""},
		"maybenot saved":    {"Time;Event\r\n0;S\r\n500000000;R\r\n500000000;R\r\n", plain, "heading"},

		"circpad": {"0000000000000009 connection_ap_handshake_send_begin a.example\n0000000000000010 circpad_cell_event_nonpadding_sent\n" +
			"0000000000000018 circpad_cell_event_padding_received\n0000000000000019 circpad_cell_ev", "+0 -0.000000008p", "line 4"},
		"circpad log": {"Jan 01 [notice] Bootstrapped\n" +
			logLine("1 source=client client_circ_id=1 event=circpad_cell_event_nonpadding_sent") +
			strings.Repeat(logLine("1 source=relay client_circ_id=2 event=circpad_cell_event_nonpadding_sent"), 4) +
			logLine("0 source=client client_circ_id=2 event=circpad_cell_event_nonpadding_sent") +
			logLine("7 source=client client_circ_id=2 event=circpad_machine_event_circ_built") +
			strings.Repeat(logLine("500000000 source=client client_circ_id=2 event=circpad_cell_event_nonpadding_received"), 2),
			plain, "other end, were left out: 5"},
		"circpad relay log": {logLine("1 source=relay client_circ_id=2 event=circpad_cell_event_padding_sent"), "-0p", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d, err := read(Options{}, files{"0-0": c.text}.save(t))
			if err != nil {
				t.Fatal(err)
			}
			if got := cellsOf(d.Traces[0]); got != c.cells {
				t.Errorf("got %s, want %s", got, c.cells)
			}
			wantWarning(t, d.Warnings, c.warning)
		})
	}
}

func TestUnreadableText(t *testing.T) {
	good := strings.Repeat("0.5\t1\n", 20)
	_, err := read(Options{}, files{"0-0": good + strings.Repeat("0.5\tsecret\n", 9)}.save(t))
	if wantError(t, err, "too many unreadable lines: 9"); strings.Contains(err.Error(), "secret") {
		t.Errorf("the error quotes a line: %v", err)
	}

	few := files{"0-0": good, "0-1": "\x00\x01", "README": "Collected in 2014.\n"}
	d := must(read(Options{}, few.save(t)))
	wantWarning(t, d.Warnings, "unreadable trace files were left out: 1")
	wantWarning(t, d.Warnings, "files that hold no traces were passed over: 1")
	for name := range strings.FieldsSeq("1 2 3 4 5") {
		few[name] = "<html>"
	}
	_, err = read(Options{}, few.save(t))
	wantError(t, err, "too many unreadable trace files: 6")

	_, err = read(Options{}, few.save(t)+"/README")
	wantError(t, err, "not a trace file in any known format")
	_, err = read(Options{}, files{"0-0": "0.1\t1\n0.2\t(1)\n0.3\t(1)\n"}.save(t)+"/0-0")
	wantError(t, err, "most lines are unreadable as the format wang: 2")
	_, err = read(Options{}, files{"access.log": "1700000000.123 52 192.0.2.1 TCP_MISS/200 900 GET\n"}.save(t)+"/access.log")
	wantError(t, err, "not a trace file in any known format")
	_, err = read(Options{}, files{"gtt23.hdf5": "\x89HDF\r\n"}.save(t)+"/gtt23.hdf5")
	wantError(t, err, "export them to .npz")
	_, err = read(Options{Format: "maybenot"}, few.save(t)+"/0-0")
	wantError(t, err, "unreadable as the format maybenot")
	wantError(t, err, "0-0 line 1")
	_, err = read(Options{}, files{"0-0": strings.Repeat("1\n", 10_000_001)}.save(t))
	wantError(t, err, "above the limit of 10000000 cells")
	for _, length := range []int{64<<10 + 1, 3 << 20} {
		_, err = read(Options{}, files{"0-0": good + strings.Repeat("1", length)}.save(t))
		wantError(t, err, "line 21 is above the limit of 64 KiB")
	}
}

func TestCut(t *testing.T) {
	d := must(read(Options{Cut: 2e9}, files{"0-0": "1.0\t1\n4.0\t1\n3.0\t-888\n", "0-1": "1\n-1\n"}.save(t)))
	if got := cellsOf(d.Traces[0]) + " | " + cellsOf(d.Traces[1]); got != "+0 -2p | + -" {
		t.Errorf("got %s", got)
	}
	wantWarning(t, d.Warnings, "no times")
}

func TestWholeTimesGetTheUnitOfAPageLoad(t *testing.T) {
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
		f := files{}
		for i, span := range []time.Duration{3 * time.Second, 20 * time.Second, 100 * time.Second} {
			f[fmt.Sprint("0-", i)] = strings.Repeat("5\t1\n", 60) + fmt.Sprintf("%d\t-1\n", 6+span/unit)
		}
		for i, got := range must(read(Options{}, f.save(t))).Traces {
			if want := []time.Duration{3e9, 20e9, 100e9}[i] + unit; got.Duration() != want {
				t.Errorf("in units of %v: got %v, want %v", unit, got.Duration(), want)
			}
		}
	}
}

func TestAllTracesHaveSizesOrNone(t *testing.T) {
	d := must(read(Options{}, files{"0-0": "600\n-52\n", "0-1": "-512\n", "0-2": "1\n-1\n"}.save(t)))
	if got := cellsOf(d.Traces[1]) + " | " + cellsOf(d.Traces[2]); got != "-:512 | +:514 -:514" {
		t.Errorf("got %s", got)
	}
	wantWarning(t, d.Warnings, "the size of a Tor cell: 1")
}
