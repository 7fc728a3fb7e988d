package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
)

// A server's line often comes in the envelope of what collected it: syslog, journalctl, Docker, Kubernetes or grep.

// leadingTime splits off the time that starts a line, in any form that a server or a collector gives it:
// "Mar  4 08:00:02", "2024-03-04T08:00:02Z", "04-Mar-2024 08:00:02.123" or "[1709539202]". It is empty if there is none.
func leadingTime(line string) (when, rest string) {
	if when, rest = cutTime(line); when == "" {
		return cutTime(withoutLabel(line))
	}
	return when, rest
}

func cutTime(line string) (when, rest string) {
	if len(line) > 5 && line[0] == '<' && isDigit(line[1]) { // a syslog priority, and perhaps a version
		_, line = cutByte(line, '>')
		line = strings.TrimPrefix(line, "1 ")
	}
	switch {
	case len(line) < 12:
		return "", line
	case line[0] == '[' && isDigit(line[1]):
		return cutByte(line[1:], ']')
	case isDigit(line[0]) && isDigit(line[4]) && strings.TrimLeft(line[:10], "0123456789") == "":
		return cutByte(line, ' ')
	case isDigit(line[0]) || line[3] == ' ' && logtime.MonthNamed(line[:3]) != 0:
		return cutClock(line)
	case line[3] == ' ' && logtime.IsWeekday(line[:3]):
		// OpenWrt adds a year, and journalctl a zone. Any but UTC is left out, as in journalctl's usual form.
		when, rest = cutClock(line[4:])
		next, rest := cutByte(rest, ' ')
		if when != "" && (next == "UTC" || len(next) == 4 && isDigit(next[0])) {
			when = line[4:][:len(when)+1+len(next)]
		}
		return when, rest
	}
	return "", line
}

// cutClock cuts a line that starts with a date after the time of day.
func cutClock(line string) (when, rest string) {
	colon := strings.IndexByte(line[:min(len(line), len("Mar 04 2024 08:"))], ':')
	if colon < 0 {
		return "", line
	}
	clock, rest := cutByte(line[colon:], ' ')
	return line[:colon+len(clock)], rest
}

// withoutLabel drops the "SERVICE | " of Docker Compose, or the "FILE.log:" of grep.
func withoutLabel(line string) string {
	first, rest := nextField(line)
	if bar, rest := nextField(rest); bar == "|" {
		return rest
	}
	if path, _, ok := strings.Cut(first, ":"); ok && strings.Contains(path, ".log") {
		return line[len(path)+1:]
	}
	return line
}

// openEnvelope returns the server's own part of a line, or all of it if it has no envelope.
func openEnvelope(line string) string {
	line = withoutLabel(line)
	when, rest := cutTime(line)
	if when == "" {
		return line
	}
	if strings.Contains(line[:5], ">") && strings.Contains(line[:7], ">1 ") { // RFC 5424: MACHINE PROGRAM PID TYPE DATA
		for range 5 {
			_, rest = nextField(rest)
		}
		return rest
	}
	message := rest
	for i := range 3 { // syslog: [MACHINE] [LEVEL] PROGRAM[PID]:
		var field string
		if field, message = nextField(message); i == 1 && field == "F" && strings.HasPrefix(rest, "std") { // Kubernetes
			return message
		} else if strings.HasSuffix(field, ":") && !strings.HasSuffix(field, "::") {
			return message
		}
	}
	if strings.HasSuffix(when, "Z") { // Docker
		return rest
	}
	return line
}

// enveloped lets the parser of a format that counts fields from the start of the line read it from an envelope.
func enveloped(parse parseFunc) parseFunc {
	return func(line string, e *format.Entry) format.Outcome {
		if v := parse(line, e); v != format.BadLine {
			return v
		}
		e.Reset()
		if message := strings.TrimLeft(openEnvelope(line), " "); message != "" && len(message) < len(line) {
			if v := parse(message, e); v != format.BadLine {
				return v
			}
			return format.OtherProgram
		}
		return unknownLine(line)
	}
}

// notARequest returns the outcome of a line of a resolver's log that holds no request.
func notARequest(line, program string) format.Outcome {
	if strings.Contains(line, program) {
		return format.OtherMessage
	}
	if when, _ := leadingTime(line); when != "" || len(withoutLabel(line)) < len(line) {
		return format.OtherProgram
	}
	return unknownLine(line)
}

func unknownLine(line string) format.Outcome {
	if strings.HasPrefix(line, "-- ") { // journalctl marks each boot
		return format.OtherProgram
	}
	return format.BadLine
}
