package maybenot

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
)

// An encoder writes bincode, apart from the decoder.
type encoder []byte

func (e *encoder) uint(values ...uint64) {
	for _, v := range values {
		switch {
		case v < 251:
			*e = append(*e, byte(v))
		case v < 1<<16:
			*e = binary.LittleEndian.AppendUint16(append(*e, 251), uint16(v))
		case v < 1<<32:
			*e = binary.LittleEndian.AppendUint32(append(*e, 252), uint32(v))
		default:
			*e = binary.LittleEndian.AppendUint64(append(*e, 253), v)
		}
	}
}

func (e *encoder) float(values ...float64) {
	for _, v := range values {
		*e = binary.LittleEndian.AppendUint64(*e, math.Float64bits(v))
	}
}

func (e *encoder) bool(b bool) bool {
	e.uint(map[bool]uint64{true: 1}[b])
	return b
}

func number(text string) float64 {
	x, _ := strconv.ParseFloat(text, 64)
	return x
}

// dist writes a constant such as "5", or "Normal(5,2)", optionally with a start and a max among the parameters.
func (e *encoder) dist(text string) {
	name, list, found := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	if !found {
		name, list = "Uniform", text+","+text
	}
	tag := slices.Index(strings.Fields("Uniform Normal SkewNormal LogNormal Binomial Geometric Pareto Poisson Weibull Gamma Beta"), name)
	e.uint(uint64(tag))
	for i, value := range strings.Split(list+",0,0", ",")[:families[tag].parameters+2] {
		if name == "Binomial" && i == 0 {
			e.uint(uint64(number(value)))
		} else {
			e.float(number(value))
		}
	}
}

type words map[string]string

func (w words) has(key string) bool {
	_, ok := w[key]
	return ok
}

func wordsOf(text string) words {
	w := words{}
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
		w[key] = value
	}
	return w
}

// encode writes a machine whose states are separated by |, with times in microseconds. A state has
//
//	an action:    pad=TIMEOUT, block=TIMEOUT for=DURATION, timer=DURATION or cancel=0|1|2; with bypass, replace and limit=N
//	counters:     a+, a-=N, b:=N, b:=copy
//	transitions:  NormalSent=1, PaddingSent=end, TimerEnd=signal, NormalRecv=1@0.25,2@0.5
//
// The first may also set allowed-padding, padding-fraction, allowed-blocking and blocking-fraction.
func encode(text string) []byte {
	var e encoder
	states := strings.Split(text, "|")
	w := wordsOf(states[0])
	for _, what := range []string{"padding", "blocking"} {
		e.uint(count(number(w["allowed-"+what])))
		e.float(number(w[what+"-fraction"]))
	}
	e.uint(uint64(len(states)))
	for _, s := range states {
		w := wordsOf(s)
		e.action(w)
		e.counter(w, "a")
		e.counter(w, "b")
		for _, event := range eventNames {
			if e.bool(w.has(event)) {
				e.transitions(strings.Split(w[event], ","))
			}
		}
	}
	return e
}

func (e *encoder) action(w words) {
	names := []string{"cancel", "pad", "block", "timer"}
	tag := slices.IndexFunc(names, w.has)
	if !e.bool(tag >= 0) {
		return
	}
	if e.uint(uint64(tag)); w.has("cancel") {
		e.uint(uint64(number(w["cancel"])))
		return
	}
	if !w.has("timer") {
		e.bool(w.has("bypass"))
	}
	e.bool(w.has("replace"))
	if e.dist(w[names[tag]]); w.has("block") {
		e.dist(w["for"])
	}
	if e.bool(w.has("limit")) {
		e.dist(w["limit"])
	}
}

func (e *encoder) counter(w words, name string) {
	keys := []string{name + "+", name + "-", name + ":"}
	operation := slices.IndexFunc(keys, w.has)
	if !e.bool(operation >= 0) {
		return
	}
	e.uint(uint64(operation))
	value := w[keys[operation]]
	if e.bool(value != "" && value != "copy") {
		e.dist(value)
	}
	e.bool(value == "copy")
}

func (e *encoder) transitions(list []string) {
	e.uint(uint64(len(list)))
	for _, t := range list {
		target, chance, found := strings.Cut(t, "@")
		if !found {
			chance = "1"
		}
		e.uint(uint64(number(target)) + map[string]uint64{"end": 1<<32 - 1, "signal": 1<<32 - 2}[target])
		*e = binary.LittleEndian.AppendUint32(*e, math.Float32bits(float32(number(chance))))
	}
}

func pack(data []byte) string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return "02" + base64.StdEncoding.EncodeToString(packed.Bytes())
}
