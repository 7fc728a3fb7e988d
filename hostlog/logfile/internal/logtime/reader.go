package logtime

import "strings"

// A Reader reads the times of one line after another. Most differ from the one before only in the last two digits
// of their seconds and in the fraction, and then only those are read.
type Reader struct {
	Options    *Options
	date, text string // the latest, as given
	seconds    secondsPart
	base       int64 // the latest time without those seconds
}

// A secondsPart is where a text has the last two digits of its seconds, and their fraction.
type secondsPart struct {
	from, until int // counted back from the text's end
	limit       int // 60 on a clock, 100 in a count of seconds, and 0 if the place is not known
}

// Same reports whether a time is spelled just as the latest.
func (t *Reader) Same(date, text string) bool { return text == t.text && date == t.date }

// Read reads a time, whose date may come apart from it. The reader keeps both texts.
func (t *Reader) Read(date, text string) (Stamp, Fault) {
	at, fault, seconds := parseTime(withDate(date, text), t.Options)
	if t.date, t.text, t.seconds = date, text, seconds; fault != None || seconds.from > len(text) || strings.TrimSpace(text) != text {
		t.seconds.limit = 0
	} else if seconds.limit > 0 {
		t.base = at.Unix - int64(twoDigits(text[len(text)-seconds.from:]))
	}
	return at, fault
}

// Step reads a time that is spelled like the latest but for its seconds, and so has the same stamp but for unix.
func (t *Reader) Step(date, text string) (unix int64, ok bool) {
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
