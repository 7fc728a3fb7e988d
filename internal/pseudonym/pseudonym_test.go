package pseudonym

import (
	"fmt"
	"testing"
)

func TestOfMatchesPython(t *testing.T) {
	var k Key
	for i := range k {
		k[i] = byte(i)
	}
	// hmac.new(bytes(range(32)), b"news.example", "sha3_256").hexdigest()[:32]
	const want = "e631fc3521e57b94e41c2b233ff0e304"
	if got := k.Of("news.example"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFreshKeysAreUnrelated(t *testing.T) {
	if a, b := NewKey(), NewKey(); a.Of("news.example") == b.Of("news.example") {
		t.Error("two fresh keys gave the same pseudonym")
	}
}

func TestKeyIsNotPrinted(t *testing.T) {
	if a, b := fmt.Sprint(NewKey()), fmt.Sprint(NewKey()); a != b {
		t.Errorf("printing shows the key: %s", a)
	}
}

func TestOnceLeavesPseudonyms(t *testing.T) {
	k := NewKey()
	if want := k.Of("beef"); k.Once("beef") != want || k.Once(want) != want {
		t.Errorf("got %s and %s, want %s", k.Once("beef"), k.Once(want), want)
	}
}
