package maybenot

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

// padOnce is a string that Maybenot itself reads: one dummy, 5 ms after the first real packet.
const padOnce = "02eNr7rcPIAAYP7BlggAlCMTICpRoQwoyMMFbHZgcUGhMwMv75DwTI+gEBAgu9"

const everything = `allowed-padding=70000 padding-fraction=0.5 allowed-blocking=1e19 blocking-fraction=0.9
	  NormalSent=1@0.5,2@0.25,signal@0.25
	| pad=Normal(5,2) bypass replace limit=Poisson(3) a+=Binomial(300,0.5) PaddingSent=1 LimitReached=2 BlockingBegin=3
	| block=Pareto(1,2) for=Gamma(2,3) b:=copy BlockingEnd=3 Signal=end NormalRecv=1
	| timer=Weibull(3,2) a-=Geometric(0.1) TimerEnd=4 CounterZero=1 | cancel=2 b-=Beta(1,2,1,5) TunnelRecv=5
	| pad=SkewNormal(1,2,3) limit=LogNormal(1,1) TunnelSent=0`

func TestTheTestsEncodeAsMaybenotDoes(t *testing.T) {
	want, err := ParseMachine(padOnce)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := decode(encode("allowed-padding=300 padding-fraction=0.5 NormalSent=1 | pad=5000 PaddingSent=end"))
	if !reflect.DeepEqual(got, want) || want.size != 106 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBadMachinesAreRefused(t *testing.T) {
	good := encode("NormalSent=0")
	patched := func(data []byte, at int, b byte) string {
		data = slices.Clone(data)
		data[at] = b
		return pack(data)
	}
	bad := map[string]string{
		"03" + padOnce[2:]:                 "of version 3",
		"789cedca2101000000c230e85f1a8387": "of version 1",
		"":                                 "not a machine string",
		padOnce[2:]:                        "not a machine string",
		padOnce[:30]:                       "damaged",
		padOnce[:len(padOnce)-2] + "AA":    "damaged",
		padOnce + "!":                      "damaged",
		padOnce + "AAAA":                   "goes on after",
		pack(make([]byte, 1<<20+1)):        "more than 1 MiB",
		pack(good[:len(good)-1]):           "cut short",
		pack(append(slices.Clip(good), 0)): "1 bytes follow",
		patched(good, 18, 0):               "has 0 states",
		patched(good, 0, 254):              "no number begins",
		patched(good, 19, 2):               "a flag is 2",
		patched(encode("pad=1"), 20, 4):    "unknown action 4",
		patched(encode("pad=1"), 23, 11):   "unknown distribution 11",
	}
	for text, want := range map[string]string{
		"padding-fraction=1.5":             "padding fraction is 1.5",
		"blocking-fraction=NaN":            "blocking fraction is NaN",
		"| NormalSent=2":                   "state 1: NormalSent leads to state 2",
		"NormalSent=0@0":                   "probability 0",
		"NormalSent=0@0.6,end@0.6":         "add up to 1.2",
		"NormalSent=0@0.5,0@0.5":           "same target twice",
		"cancel=3":                         "unknown timer",
		"pad=Uniform(2,1)":                 "Uniform",
		"pad=Uniform(-1e308,1e308)":        "Uniform",
		"pad=1 limit=Normal(0,Inf)":        "Normal",
		"timer=SkewNormal(0,0,1)":          "SkewNormal",
		"a+=Binomial(2e9,0.5)":             "Binomial",
		"b+=Geometric(1e-10)":              "Geometric",
		"block=1 for=Poisson(0)":           "Poisson",
		"pad=Gamma(1,-1)":                  "Gamma",
		strings.Repeat("|", 65_000) + "  ": "",
	} {
		bad[pack(encode(text))] = want
	}
	for text, want := range bad {
		if _, err := ParseMachine(text); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func TestRead(t *testing.T) {
	var wide []byte
	for _, c := range utf16.Encode([]rune("\ufeffclient " + padOnce)) {
		wide = append(wide, byte(c), byte(c>>8))
	}
	for text, want := range map[string]string{
		`any words` + "\n" + `{"client":["M"],"server":["M","M"],"note":"x"}` + "\n\n" + `{"client":[],"server":["M"]}`: "1+2 0+1 ",
		"\ufeff" + `{"client":["M"],"server":[]}` + "\r\n":                                                              "1+0 ",
		"{a description}\r" + `{"client":["M"],"server":[]}`:                                                            "1+0 ",

		"M\nM\n":                               "1+1 ",
		"# mine\nServer: M, M\nclient = M # b": "1+2 ",
		"client=M:client=M:server=M":           "2+1 ",
		string(wide):                           "1+0 ",

		"":                       "found no machine",
		"M":                      "cannot tell at which side",
		"M\nserver M":            "cannot tell at which side",
		"client M\n\nserver 03x": "line 3: the machine is of version 3",

		"words\n" + `{"client":["M"],"server":["M","02AAAA"]}`: "line 2: server machine 2: damaged",
		"words\n" + `{"client":["M"],"server":["M`:             "line 2: unexpected end of JSON",
		"words\n" + `{"client":"M","server":"M"}`:              "line 2: a defense is one line of JSON",
		"words\n" + `{"clients":["M"],"server":[]}`:            "line 2: a defense is one line of JSON",
		`{"client":[],"server":[],"max_padding_frac":2}`:       "line 1: the client has a fraction of 2",
		"client " + strings.Repeat("M ", mostMachines+1):       "the client has 101 machines",
	} {
		defenses, err := Read(strings.NewReader(strings.ReplaceAll(text, "M", map[bool]string{true: "M", false: padOnce}[text == string(wide)])))
		got := ""
		for _, d := range defenses {
			got += fmt.Sprintf("%d+%d ", len(d.Client.Machines), len(d.Server.Machines))
		}
		if got != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

// FuzzDecode starts behind zlib's checksum, which a fuzzer cannot pass. Whatever is accepted must be safe to draw from.
func FuzzDecode(f *testing.F) {
	f.Add(encode(everything))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decode(data)
		if err != nil {
			return
		}
		rng := rand.New(rand.NewPCG(1, 1))
		for _, s := range m.states {
			for e := range eventNames {
				if target, ok := s.choose(link.Event(e), rng); ok && int64(target) >= int64(len(m.states)) && target < toSignal {
					t.Fatalf("a transition leads to state %d of %d", target, len(m.states))
				}
			}
			if s.action == nil {
				continue
			}
			for _, d := range []*dist{&s.action.timeout, &s.action.duration, s.action.limit} {
				if d != nil && !(d.sample(rng) >= 0 && d.time(rng) >= 0 && d.time(rng) <= 24*time.Hour) {
					t.Fatalf("%+v gave a sample out of range", d)
				}
			}
		}
	})
}

// FuzzSimulate is slow, since many machines run until they meet a cap.
func FuzzSimulate(f *testing.F) {
	f.Add(encode(everything))
	f.Add(encode("NormalSent=1 | block=0 for=9 bypass BlockingBegin=2 | pad=Uniform(1,3) bypass replace limit=4 PaddingSent=2"))
	input := packets("+0 +1 -12 -12 +20 -31 +31")
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decode(data)
		if err != nil {
			return
		}
		side := Side{Machines: []*Machine{m, m}}
		o := Options{Delay: 5 * time.Microsecond, PacketsPerSecond: 1e9, Tail: time.Millisecond}
		seen, _, err := Defense{side, side}.Simulate(input, o, rand.New(rand.NewPCG(1, 1)))
		if err == nil {
			checkRealPackets(t, input, seen)
		} else if !strings.Contains(err.Error(), "met the cap") {
			t.Fatal(err)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("client " + padOnce + "\nserver " + pack(encode(everything)))
	f.Add("words\n" + `{"client":["` + padOnce + `"],"server":[]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if defenses, err := Read(strings.NewReader(text)); (err == nil) != (len(defenses) > 0) {
			t.Fatalf("%d defenses, and the error %v", len(defenses), err)
		}
	})
}
