package server

import (
	"strings"
	"testing"
)

func FuzzEnvelope(f *testing.F) {
	for _, envelope := range []string{
		"Mar  4 08:00:00 box server[7]: x", "<30>1 2024-03-04T08:00:00Z box server 7 - - x", "Mon 2024-03-04 08:00:00 UTC box server[7]: x",
		"server-1  | 2024-03-04T08:00:00.123456789Z stdout F x", "/var/log/server.log.2.gz:Mon Mar  4 08:00:00 2024 server[7]: x",
	} {
		f.Add(envelope)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if message := openEnvelope(line); !strings.HasSuffix(line, message) {
			t.Errorf("%q holds %q", line, message)
		}
	})
}
