package logfile

import "strings"

// A timeReader reads the times of one line after another. Most differ from the one before only in the last two digits
// of their seconds and in the fraction, and then only those are read.
type timeReader struct {
	options    *Options
	date, text string // the latest, as given
	seconds    secondsPart
	base       int64 // the latest time without those seconds
}

// A secondsPart is where a text has the last two digits of its seconds, and their fraction.
type secondsPart struct {
	from, until int // counted back from the text's end
	limit       int // 60 on a clock, 100 in a count of seconds, and 0 if the place is not known
}

func (t *timeReader) read(date, text string) (stamp, verdict) {
	at, v, seconds := parseTime(withDate(date, text), t.options)
	if t.date, t.text, t.seconds = date, text, seconds; v != request || seconds.from > len(text) || strings.TrimSpace(text) != text {
		t.seconds.limit = 0
	} else if seconds.limit > 0 {
		t.base = at.unix - int64(twoDigits(text[len(text)-seconds.from:]))
	}
	return at, v
}

// step reads a time that is spelled like the latest but for its seconds, and so has the same stamp but for unix.
func (t *timeReader) step(date, text string) (unix int64, ok bool) {
	from, until := len(text)-t.seconds.from, len(text)-t.seconds.until
	if t.seconds.limit == 0 || len(text) != len(t.text) || text[:from] != t.text[:from] || text[until:] != t.text[until:] || date != t.date {
		return 0, false
	}
	for i := from; i < until; i++ {
		if isDigit(text[i]) != isDigit(t.text[i]) || !isDigit(text[i]) && text[i] != t.text[i] {
			return 0, false
		}
	}
	second := twoDigits(text[from:])
	if second >= t.seconds.limit {
		return 0, false
	}
	t.text = text
	return t.base + int64(second), true
}

func twoDigits(s string) int { return int(s[0]-'0')*10 + int(s[1]-'0') }
