package maybenot

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
)

const µs = time.Microsecond

// packets reads a trace such as "+0 -120", with times in microseconds.
func packets(text string) (t trace.Trace) {
	for word := range strings.FieldsSeq(text) {
		t.Directions = append(t.Directions, map[byte]int8{'+': trace.Outgoing, '-': trace.Incoming}[word[0]])
		t.Times = append(t.Times, time.Duration(number(word[1:])*1000))
	}
	return t
}

// spell is the reverse of packets, with dummies in brackets.
func spell(t trace.Trace) string {
	words := make([]string, len(t.Times))
	for i, at := range t.Times {
		if words[i] = fmt.Sprintf("%c%.9g", "-.+"[t.Directions[i]+1], float64(at)/1000); t.Padding[i] {
			words[i] = "(" + words[i] + ")"
		}
	}
	return strings.Join(words, " ")
}

// machinesOf reads machines that are separated by &, as encode does.
func machinesOf(t rapid.TB, text string) (machines []*Machine) {
	for one := range strings.SplitSeq(text, "&") {
		m, err := decode(encode(one))
		if err != nil {
			t.Fatal(err)
		}
		machines = append(machines, m)
	}
	return machines
}

// A rule is a run whose outcome was worked out by hand. The delay is 10 ms unless it says otherwise.
type rule struct {
	name, client, server string
	in, want             string
	padding, blocking    float64 // the client's fractions
	Options
}

const (
	blockFor5ms   = "NormalSent=1 | block=0 for=5000"
	blockThenNext = "NormalSent=1 | block=0 for=50 BlockingBegin=2 "
)

var rules = []rule{
	// Events and transitions
	{name: "no machines", in: "+0 -5 -5 +9", want: "+0 -5 -5 +9"},
	{name: "the server's view", in: "+0 -30000", want: "+10000 -20000", Options: Options{AtServer: true}},
	{name: "the first state's action is not run", client: "pad=1", in: "+0", want: "+0"},
	{name: "NormalRecv", client: "NormalRecv=1 | pad=2", in: "+0 -5", want: "+0 -5 (+7)"},
	{name: "PaddingRecv", client: "PaddingRecv=1 | pad=2", server: "NormalSent=1 | pad=3", in: "-0", want: "-0 (-3) (+5)"},
	{name: "TunnelRecv comes before NormalRecv", client: "TunnelRecv=1 NormalRecv=end | NormalRecv=2 | pad=2", in: "-0", want: "-0 (+2)"},
	{name: "TunnelSent comes before the next NormalSent", client: "NormalSent=1 | TunnelSent=2 NormalSent=end | pad=2",
		in: "+0 +0", want: "+0 +0 (+2)"},
	{name: "PaddingSent reaches its own machine only", client: "NormalSent=1 | pad=1 & PaddingSent=1 | pad=1", in: "+0", want: "+0 (+1)"},
	{name: "BlockingEnd reaches all", client: "NormalSent=1 | block=1 for=4 & BlockingEnd=1 | pad=2", in: "+0", want: "+0 (+7)"},
	{name: "a new action overwrites the timer", client: "NormalSent=1 | pad=5 NormalSent=1", in: "+0 +3 +8", want: "+0 +3 +8 (+13)"},
	{name: "a timer outlives the end", client: "NormalSent=1 | pad=5 NormalSent=end", in: "+0 +1 +2", want: "+0 +1 +2 (+5)"},
	{name: "the tail ends a run", client: "NormalRecv=1 | pad=4 PaddingSent=1",
		in: "-0", want: "-0 (+4) (+8)", Options: Options{Tail: 8 * µs}},

	// Limits
	{name: "a limit", client: "NormalSent=1 | pad=1 limit=2.5 PaddingSent=1", in: "+0", want: "+0 (+1) (+2) (+3)"},
	{name: "LimitReached", client: "NormalSent=1 | pad=1 limit=1 LimitReached=2 | pad=5", in: "+0", want: "+0 (+1) (+6)"},
	{name: "only entering refills a limit", client: "NormalSent=1 | pad=1 limit=1 NormalSent=1 NormalRecv=0",
		in: "+0 +5 -7 +9", want: "+0 (+1) +5 -7 +9 (+10)"},
	{name: "the first state has a limit", client: "pad=1 limit=1 NormalSent=0", in: "+0 +5", want: "+0 (+1) +5"},
	{name: "a limit of 0", client: "NormalSent=1 | pad=1 limit=0.4", in: "+0", want: "+0"},
	{name: "a limit on blocks", client: "NormalSent=1 | block=1 for=1 limit=2 BlockingBegin=1 LimitReached=2 | pad=5",
		in: "+0", want: "+0 (+7)"},
	{name: "another's block uses no limit", client: "NormalSent=1 | block=1 for=1 & NormalSent=1 | pad=5 limit=1 LimitReached=2 | cancel=0",
		in: "+0", want: "+0 (+5)"},
	{name: "a limit on timers", client: "NormalSent=1 | timer=3 limit=2 TimerEnd=1 LimitReached=2 | pad=5", in: "+0", want: "+0 (+8)"},
	{name: "a trip through CounterZero refills a limit",
		client: "a:=1 NormalSent=0 TunnelSent=1 | a+=0 pad=1 limit=1 PaddingSent=2 | a- CounterZero=1",
		in:     "+0", want: "+0 (+1) (+2)"},

	// Counters
	{name: "counting down", client: "NormalSent=1 | a:=2.9 NormalRecv=2 | a- NormalRecv=2 CounterZero=3 | pad=1",
		in: "+0 -2 -4 -6", want: "+0 -2 -4 (+5) -6"},
	{name: "zero to zero raises nothing", client: "NormalSent=1 | b- CounterZero=2 | pad=1", in: "+0", want: "+0"},
	{name: "counters saturate", client: "NormalSent=1 | a:=1e30 TunnelSent=2 | a+ CounterZero=3 | pad=1", in: "+0", want: "+0"},
	{name: "copies take the old value",
		client: "NormalSent=1 | a:=2 TunnelSent=2 | a:=copy b:=copy CounterZero=3 | pad=1 b- PaddingSent=3 CounterZero=4 | cancel=0",
		in:     "+0", want: "+0 (+1)"},
	{name: "the action after CounterZero wins", client: "NormalSent=1 | a+ TunnelSent=2 | a- pad=9 CounterZero=3 | pad=1",
		in: "+0", want: "+0 (+1)"},
	{name: "without one the first stands", client: "NormalSent=1 | a+ TunnelSent=2 | a- pad=9 CounterZero=end", in: "+0", want: "+0 (+9)"},
	{name: "a counter is zeroed once for all machines", client: "NormalSent=1 | a+ TunnelSent=2 | a- CounterZero=3 | pad=1 & " +
		"NormalSent=1 | a+ TunnelSent=2 | a- CounterZero=3 | pad=2 & NormalSent=1 | b+ TunnelSent=2 | b- CounterZero=3 | pad=3",
		in: "+0", want: "+0 (+1) (+3)"},

	// Signals
	{name: "a lone sender hears nothing", client: "NormalSent=signal Signal=1 | pad=1 & Signal=1 | pad=2", in: "+0", want: "+0 (+2)"},
	{name: "two senders hear each other", client: "NormalSent=signal Signal=1 | pad=1 & NormalSent=signal Signal=1 | pad=2",
		in: "+0", want: "+0 (+1) (+2)"},
	{name: "a reply reaches the sender only", client: "NormalSent=signal Signal=1 | pad=1 & Signal=signal & Signal=1 | Signal=2 | pad=2",
		in: "+0", want: "+0 (+1)"},
	{name: "a third signal waits for the next event", client: "NormalRecv=signal Signal=signal & Signal=signal & Signal=1 | Signal=2 | pad=1",
		in: "-0 +5", want: "-0 +5 (+6)"},
	{name: "signals stay on their side", client: "NormalSent=signal", server: "Signal=1 | pad=1", in: "+0 -30000", want: "+0 -30000"},

	// Budgets
	{name: "a machine's padding fraction", client: "padding-fraction=0.5 NormalSent=1 | pad=1 PaddingSent=1",
		in: "+0 +0", want: "+0 +0 (+1) (+2)"},
	{name: "the allowance comes first", client: "allowed-padding=3 padding-fraction=0.1 NormalSent=1 | pad=1 PaddingSent=1",
		in: "+0", want: "+0 (+1) (+2) (+3)"},
	{name: "the side's padding fraction", client: "NormalSent=1 | pad=1 & TunnelSent=1 | TunnelSent=2 | pad=1", padding: 0.5,
		in: "+0", want: "+0 (+1)"},
	{name: "0/0 allows padding at a limit of 0", client: "padding-fraction=0.5 NormalRecv=1 | pad=1 limit=0", in: "-0", want: "-0 (+1)"},
	{name: "a machine's blocking fraction", client: "blocking-fraction=0.5 NormalRecv=1 | block=0 for=9000 NormalRecv=1",
		in: "-0 -8000 +10000 -20000 +21000", want: "-0 -8000 +17000 -20000 +21000"},
	{name: "the side's blocking fraction", client: "NormalRecv=1 | block=0 for=9000 NormalRecv=1", blocking: 0.4,
		in: "-0 -8000 +10000", want: "-0 -8000 +10000"},
	{name: "the allowance for blocking", client: "allowed-blocking=8001 NormalRecv=1 | block=0 for=9000 NormalRecv=1", blocking: 0.4,
		in: "-0 -8000 +10000", want: "-0 -8000 +17000"},
	{name: "replacing a block needs no budget", client: "NormalRecv=1 | block=0 for=9000 replace NormalRecv=1", blocking: 0.4,
		in: "-0 -8000 +10000", want: "-0 -8000 +17000"},

	// Timers
	{name: "TimerBegin and TimerEnd", client: "NormalSent=1 | timer=5 TimerBegin=2 | pad=1 TimerEnd=2 & TimerEnd=1 | pad=3",
		in: "+0", want: "+0 (+1) (+6)"},
	{name: "a shorter timer is ignored", client: "NormalSent=1 | timer=9 NormalSent=2 | timer=2 TimerEnd=3 | pad=0",
		in: "+0 +1", want: "+0 +1 (+9)"},
	{name: "unless it replaces", client: "NormalSent=1 | timer=9 NormalSent=2 | timer=2 replace TimerEnd=3 | pad=0",
		in: "+0 +1", want: "+0 +1 (+3)"},
	{name: "a timer of 0 needs replace", client: "NormalSent=1 | timer=0 TimerEnd=2 | pad=1", in: "+0", want: "+0"},
	{name: "an internal timer goes before an action", client: "NormalSent=1 | timer=5 TimerBegin=2 | pad=5 TimerEnd=3 | pad=2",
		in: "+0", want: "+0 (+7)"},
	{name: "cancel the action", client: "NormalSent=1 | timer=9 TimerBegin=2 | pad=5 NormalSent=3 | cancel=0 TimerEnd=4 | pad=0",
		in: "+0 +1", want: "+0 +1 (+9)"},
	{name: "cancel the timer", client: "NormalSent=1 | timer=9 TimerBegin=2 | pad=5 NormalSent=3 | cancel=1 TimerEnd=4 | pad=0",
		in: "+0 +1", want: "+0 +1 (+5)"},
	{name: "cancel both", client: "NormalSent=1 | timer=9 TimerBegin=2 | pad=5 NormalSent=3 | cancel=2 TimerEnd=4 | pad=0",
		in: "+0 +1", want: "+0 +1"},
	{name: "cancel an action of this instant", client: "NormalSent=1 | pad=0 TunnelSent=2 | cancel=0", in: "+0", want: "+0"},

	// Blocking
	{name: "held packets leave in order", client: blockThenNext + "| pad=2", in: "+0 +1 +3", want: "+0 +50 (+50) +50"},
	{name: "bypass on both", client: blockThenNext + "bypass | pad=2 bypass", in: "+0 +1", want: "+0 (+2) +50"},
	{name: "bypass on the padding only", client: blockThenNext + "| pad=2 bypass", in: "+0 +1", want: "+0 +50 (+50)"},
	{name: "bypass on the block only", client: blockThenNext + "bypass | pad=2", in: "+0 +1", want: "+0 +50 (+50)"},
	{name: "a block that gains bypass", client: blockThenNext + "| pad=2 bypass PaddingSent=3 | block=2 for=60 bypass",
		in: "+0 +1", want: "+0 (+4) +64"},
	{name: "a shorter block keeps end and flag", client: blockThenNext + "| block=1 for=5 bypass BlockingBegin=3 | pad=1 bypass",
		in: "+0", want: "+0 (+50)"},
	{name: "unless it replaces", client: blockThenNext + "| block=1 for=5 replace", in: "+0 +2", want: "+0 +6"},
	{name: "a block of 0 ends before it begins", client: "NormalSent=1 | block=1 for=0 replace BlockingEnd=2 | BlockingBegin=3 | pad=1",
		in: "+0", want: "+0 (+2)"},
	{name: "replace drops the padding", client: blockThenNext + "| pad=2 replace PaddingSent=3 | pad=60", in: "+0 +1", want: "+0 +50 (+62)"},
	{name: "but not behind other padding", client: blockThenNext + "| pad=2 replace limit=2 PaddingSent=2",
		in: "+0 +3", want: "+0 (+50) +50 (+50)"},
	{name: "replace with bypass lets a real packet out", client: blockThenNext + "bypass | pad=2 replace bypass limit=2 PaddingSent=2",
		in: "+0 +1", want: "+0 +2 (+4)"},

	// Delay propagates
	{name: "a delay at the client", client: blockFor5ms,
		in: "+0 +1000 +40000 -40000 +41000 -41000", want: "+0 +5000 +40000 -40000 +45000 -45000"},
	{name: "a delay at the server", server: blockFor5ms,
		in: "-10000 -11000 +10999 +11000 -50000 -51000", want: "-10000 +10999 +15000 -15000 -50000 -55000"},
	{name: "two held count from the first", client: blockFor5ms, in: "+0 +1000 +2000 +90000", want: "+0 +5000 +5000 +94000"},
	{name: "more count from the end of the burst", client: blockFor5ms,
		in: "+0 +1000 +2000 +2001 +90000", want: "+0 +5000 +5000 +5000 +93000"},
	{name: "no shift with input close behind", client: blockFor5ms, in: "+0 +4000 +5000 +90000", want: "+0 +5000 +5000 +90000"},
	{name: "held padding shifts too", client: blockThenNext + "| pad=10", in: "+0 +90000", want: "+0 (+50) +90040"},
	{name: "the last of a queue shifts", client: blockThenNext + "bypass | pad=5 replace bypass limit=2 PaddingSent=2",
		in: "+0 +1 +2 +90000", want: "+0 +5 +10 +90008"},
	{name: "a packet that stays held shifts twice", client: blockThenNext + "| pad=5 replace bypass",
		in: "+0 +1 +90000", want: "+0 +50 +90053"},
	{name: "a bottleneck", in: "-20000 -20000 -20000 -20000 +3000000", want: "-20000 -20000 -520000 -1020000 +4000000",
		Options: Options{PacketsPerSecond: 2}},
	{name: "a late packet is overtaken", client: "NormalSent=1 | pad=0 limit=3 PaddingSent=1", in: "+0 +1000001",
		want: "+10000 (+10000) (+510000) (+1010000) +2510001", Options: Options{PacketsPerSecond: 2, AtServer: true}},
	{name: "the bottleneck's second includes its ends", in: "-0 -1000000", want: "-0 -2000000", Options: Options{PacketsPerSecond: 1}},
	{name: "the default bottleneck", client: "NormalSent=1 | pad=1 limit=10 PaddingSent=1", in: "+0 -900000",
		want: "+0 (+1) (+2) (+3) (+4) (+5) (+6) (+7) (+8) (+9) (+10) -1000000"},
}

func TestRules(t *testing.T) {
	for _, r := range rules {
		d := Defense{Side{machinesOf(t, r.client), r.padding, r.blocking}, Side{Machines: machinesOf(t, r.server)}}
		r.Delay, r.Tail = cmp.Or(r.Delay, 10*time.Millisecond), cmp.Or(r.Tail, time.Second)
		seen, stopped, err := d.Simulate(packets(r.in), r.Options, rand.New(rand.NewPCG(1, 1)))
		if got := spell(seen); got != r.want || err != nil || stopped != (r.Tail == time.Second) {
			t.Errorf("%s: got %s, want %s (stopped: %v, error: %v)", r.name, got, r.want, stopped, err)
		}
	}
}

func TestTransitionsHaveTheirProbabilities(t *testing.T) {
	d, rng := Defense{Client: Side{Machines: machinesOf(t, "NormalSent=1@0.2,2@0.5 | pad=1 | pad=2")}}, rand.New(rand.NewPCG(1, 1))
	shares := map[string]float64{}
	for range 10_000 {
		seen, _, _ := d.Simulate(packets("+0"), Options{Tail: time.Second}, rng)
		shares[spell(seen)] += 1e-4
	}
	for outcome, want := range map[string]float64{"+0 (+1)": 0.2, "+0 (+2)": 0.5, "+0": 0.3} {
		if math.Abs(shares[outcome]-want) > 0.025 {
			t.Errorf("%s came up with a share of %.3f, want %v", outcome, shares[outcome], want)
		}
	}
}

func TestMachinesThatNeverStopMeetACap(t *testing.T) {
	for machine, want := range map[string]string{
		"NormalSent=1 | pad=0 PaddingSent=1":                        "cap of 1,000,000 dummies in one visit",
		"NormalSent=1 | timer=0 replace TimerBegin=1":               "cap of 20,000,000 events in one visit",
		"NormalSent=1 | block=1e9 for=1e30 replace BlockingBegin=1": "cap of a year of simulated time in one visit",
		"NormalSent=1 | pad=1000 PaddingSent=1":                     "10 packets a second, and the page falls ever further behind",
	} {
		d := Defense{Client: Side{Machines: machinesOf(t, machine)}}
		seen, _, err := d.Simulate(packets("+0 +2e9"), Options{Delay: time.Millisecond}, rand.New(rand.NewPCG(1, 1)))
		if err == nil || !strings.HasSuffix(err.Error(), want) || seen.Len() > 0 {
			t.Errorf("%s: got %d packets and %v, want %q", machine, seen.Len(), err, want)
		}
	}
}

func checkRealPackets(t rapid.TB, input, seen trace.Trace) {
	for _, direction := range []int8{trace.Outgoing, trace.Incoming} {
		var times [2][]time.Duration
		for i, each := range []trace.Trace{input, seen} {
			for j, at := range each.Times {
				if each.Directions[j] == direction && (i == 0 || !each.Padding[j]) {
					times[i] = append(times[i], at)
				}
			}
		}
		if !slices.IsSorted(seen.Times) || !slices.EqualFunc(times[0], times[1], func(ready, sent time.Duration) bool { return sent >= ready }) {
			t.Fatalf("packets ready at %v passed at %v", times[0], times[1])
		}
	}
}

// drawMachine makes a machine that stops: only real packets and its own actions, which have limits, move it on.
func drawMachine(t *rapid.T) string {
	pick := func(choices ...string) string { return " " + rapid.SampledFrom(choices).Draw(t, "word") }
	text := "NormalSent=1 NormalRecv=2"
	for state := range 3 {
		next := func(event string) string {
			return pick("", event+"=1", event+"=2@0.5,3@0.5", event+"=0", event+"=signal")
		}
		text += "|" + pick("pad=Uniform(0,900)", "pad=0", "block=Uniform(0,900) for=Uniform(0,9000)", "timer=500", "cancel=2") +
			pick("", "bypass") + pick("", "replace") + pick("", "a+", "a-") + next("NormalSent") + next("NormalRecv") + next("CounterZero") +
			fmt.Sprintf(" limit=5 PaddingSent=%d BlockingBegin=%[1]d TimerEnd=%[1]d Signal=%[1]d", state+1)
	}
	return text
}

func TestNoMachineLosesARealPacketOrSendsOneEarly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var input trace.Trace
		at := time.Duration(0)
		for _, gap := range rapid.SliceOfN(rapid.IntRange(-3000, 3000), 1, 60).Draw(t, "gaps") {
			at += time.Duration(max(gap, -gap)) * µs
			input.Times, input.Directions = append(input.Times, at), append(input.Directions, map[bool]int8{true: 1, false: -1}[gap%2 == 0])
		}
		d := Defense{Side{Machines: machinesOf(t, drawMachine(t)+"&"+drawMachine(t))}, Side{Machines: machinesOf(t, drawMachine(t))}}
		o := Options{Delay: time.Duration(rapid.IntRange(0, 5000).Draw(t, "delay")) * µs}
		o.PacketsPerSecond = rapid.IntRange(0, 200).Draw(t, "rate")
		seen, _, err := d.Simulate(input, o, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		if err != nil {
			t.Fatal(err)
		}
		checkRealPackets(t, input, seen)
	})
}
