package logfile

import "strings"

// leadingTime splits off the time that starts a server's line, in any form that syslog or the server gives it:
// "Mar  4 08:00:02", "2024-03-04T08:00:02Z", "04-Mar-2024 08:00:02.123" or "[1709539202]". It is empty if there is none.
func leadingTime(line string) (when, rest string) {
	if len(line) > 5 && line[0] == '<' && isDigit(line[1]) { // a syslog priority, and perhaps a version
		_, line = cutByte(line, '>')
		line = strings.TrimPrefix(line, "1 ")
	}
	switch {
	case len(line) < 12:
		return "", line
	case line[0] == '[' && isDigit(line[1]):
		return cutByte(line[1:], ']')
	case !isDigit(line[0]) && (line[3] != ' ' || monthNamed(line[:3]) == 0):
		return "", line
	}
	colon := strings.IndexByte(line[:min(len(line), len("Mar 04 2024 08:"))], ':')
	if colon < 0 {
		return "", line
	}
	clock, rest := cutByte(line[colon:], ' ')
	return line[:colon+len(clock)], rest
}

// notARequest returns the verdict on a line of a server's log that holds no request.
func notARequest(line, program string) verdict {
	if strings.Contains(line, program) {
		return otherMessage
	}
	if when, _ := leadingTime(line); when != "" {
		return otherProgram
	}
	return badLine
}
