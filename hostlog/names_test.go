package hostlog

import (
	"strings"
	"testing"
)

var hostSpellings = map[string]string{
	"www.example.com":                         "www.example.com",
	"\twWw.ExAmPlE.cOm.\t":                    "www.example.com",
	"example.com:443":                         "example.com",
	"://example.com:443":                      "example.com",
	"https://me:p@ss@Example.com:8443/a@b?c":  "example.com",
	"example.com/go?to=http://other.example/": "example.com",
	"http://[2001:DB8:0::1]:8080/":            "2001:db8::1",
	"2001:db8::1:80":                          "2001:db8::1:80",
	"::ffff:192.0.2.1":                        "192.0.2.1",
	"Bücher.example":                          "xn--bcher-kva.example",
	"_LDAP._tcp.example.com":                  "_ldap._tcp.example.com",
	"_X.Bücher.example":                       "_x.bücher.example",
	"/index.html":                             "",
	".":                                       "",
	"NULL":                                    "",
	"N/A":                                     "",
	"http://null/":                            "",
	"[[a":                                     "",
	"t.co:443":                                "t.co",
	"www.example.com..":                       "www.example.com",
	"B\xfccher.example":                       "xn--bcher-kva.example",
	"\x8akoda.example":                        "xn--koda-f6a.example",
	"-":                                       "",
}

func TestNormalizeHost(t *testing.T) {
	for spelling, want := range hostSpellings {
		if got := NormalizeHost(spelling); got != want {
			t.Errorf("NormalizeHost(%q) = %q, want %q", spelling, got, want)
		}
	}
}

func FuzzNormalize(f *testing.F) {
	for spelling := range hostSpellings {
		f.Add(spelling)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if user := NormalizeUser(s); NormalizeUser(user) != user {
			t.Errorf("the user %q becomes %q, and then %q", s, user, NormalizeUser(user))
		}
		if host := NormalizeHost(s); NormalizeHost(host) != host || strings.ContainsAny(host, "/?#@") && !strings.Contains(host, "%") {
			t.Errorf("the host %q becomes %q", s, host)
		}
	})
}

func TestHostsThatAreNotUTF8StayApart(t *testing.T) {
	// Of the 128 bytes above ASCII, 34 are the capitals of others.
	hosts := map[string]bool{}
	for c := 0x80; c <= 0xff; c++ {
		hosts[NormalizeHost("_"+string([]byte{byte(c)})+".example")] = true
	}
	if len(hosts) != 128-34 {
		t.Errorf("got %d hosts", len(hosts))
	}
}

func TestIsPlainNameSeesEveryByte(t *testing.T) {
	for length := 8; length < 20; length++ {
		for position := range length - 1 {
			for c := range 256 {
				name := []byte(strings.Repeat("z", length))
				name[position] = byte(c)
				if want := c == '-' || c == '.' || c >= '0' && c <= '9' || c >= '_' && c <= 'z'; isPlainName(string(name)) != want {
					t.Fatalf("isPlainName(%q) should be %v", name, want)
				}
			}
		}
	}
}

func TestNormalizeUser(t *testing.T) {
	for spelling, want := range map[string]string{
		"\tAvery \x00": "Avery", "Zoe\u0301": "Zo\u00e9", "-": "", "team:7": "team:7", "a#1": "a#1",
		"Zo\xeb": "Zo\u00eb", "NULL": "", " NA ": "", "#N/A": "", "Na": "Na", "Nan": "Nan",
		"192.0.2.1:5353": "192.0.2.1", "192.0.2.1#53": "192.0.2.1", "[2001:DB8::1]:53": "2001:db8::1", "2001:db8:0::53": "2001:db8::53",
	} {
		if got := NormalizeUser(spelling); got != want {
			t.Errorf("NormalizeUser(%q) = %q, want %q", spelling, got, want)
		}
	}
}
