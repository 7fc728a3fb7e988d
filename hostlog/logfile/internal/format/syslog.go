package format

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxRepeats bounds the requests that one line can stand for.
const MaxRepeats = 100_000

// Unfold undoes rsyslog's "message repeated N times: [ MESSAGE]". It returns the line as it was, and N or 0.
func Unfold(line string) (string, int) {
	envelope, rest, ok := strings.Cut(line, " message repeated ")
	count, message, found := strings.Cut(rest, " times: [")
	if n, err := strconv.Atoi(count); ok && found && err == nil && n > 0 {
		return envelope + " " + strings.TrimSpace(strings.TrimSuffix(message, "]")), n
	}
	return line, 0
}

// RepeatsLast returns N for the "last message repeated N times" of other syslog daemons, and 0 for any other line.
func RepeatsLast(line string) int {
	if line = strings.TrimSuffix(line, " ---"); !strings.HasSuffix(line, " times") && !strings.HasSuffix(line, " time") {
		return 0
	}
	_, rest, _ := strings.Cut(line, " last message repeated ")
	count, _ := cutByte(rest, ' ')
	if n, _ := strconv.Atoi(count); n > 0 && n <= MaxRepeats {
		return n
	}
	return 0
}

// LineFromJSON turns an object of Docker's json-file driver or of journalctl -o json into a line with an envelope.
// It returns "" for anything else.
func LineFromJSON(object string) string {
	get := func(key string) string { return gjson.Get(object, key).Str }
	if !strings.HasPrefix(object, "{") || !strings.HasSuffix(object, "}") {
		return ""
	} else if strings.HasPrefix(object, `{"log":`) && get("stream") != "" {
		return strings.TrimSpace(get("time") + " " + get("log"))
	} else if when := get("__REALTIME_TIMESTAMP"); when != "" {
		return strings.TrimSpace(when + " " + get("SYSLOG_IDENTIFIER") + ": " + get("MESSAGE"))
	}
	return ""
}
