package naming

import (
	"slices"
	"testing"
)

func TestRegistrableDomain(t *testing.T) {
	for host, want := range map[string]string{
		"a.b.example.co.uk": "example.co.uk", "www.name.github.io": "name.github.io",
		"co.uk": "co.uk", "printer": "printer", "192.0.2.1": "192.0.2.1", "2001:db8::1": "2001:db8::1",
	} {
		if got := RegistrableDomain(host); got != want {
			t.Errorf("RegistrableDomain(%q) = %q, want %q", host, got, want)
		}
	}
}

func TestIsReverseLookup(t *testing.T) {
	for host, want := range map[string]bool{
		"1.2.0.192.in-addr.arpa": true, "1.0.ip6.arpa": true, "ip6.arpa": true, "nas.home.arpa": false, "skip6.arpa": false,
	} {
		if IsReverseLookup(host) != want {
			t.Errorf("IsReverseLookup(%q) should be %v", host, want)
		}
	}
}

func TestSortUsers(t *testing.T) {
	numbers, names := []string{"10", "9", "100"}, []string{"10", "9", "x"}
	if rank := SortUsers(numbers); !slices.Equal(numbers, []string{"9", "10", "100"}) || !slices.Equal(rank, []uint32{1, 0, 2}) {
		t.Errorf("got %q, %v", numbers, rank)
	}
	signed := []string{"3", "-9", "0", "-10"}
	if SortUsers(signed); !slices.Equal(signed, []string{"-10", "-9", "0", "3"}) {
		t.Errorf("got %q", signed)
	}
	if SortUsers(names); !slices.Equal(names, []string{"10", "9", "x"}) {
		t.Errorf("got %q", names)
	}
}
