// Package pseudonym replaces names by HMAC-SHA3-256 digests under a secret key.
package pseudonym

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha3"
	"encoding/hex"
	"hash"
)

// keySize is the length of a Key in bytes.
const keySize = 32

const size = 16 // bytes of a pseudonym

// A Key is the secret behind a set of pseudonyms. Without it, a name cannot be tested against them.
// Convert stored bytes with Key(b), and store a key as key[:]. It is safe for concurrent use.
type Key [keySize]byte

// NewKey returns a fresh key from crypto/rand.
func NewKey() Key {
	var k Key
	_, _ = rand.Read(k[:]) // never fails
	return k
}

// Sum returns the HMAC-SHA3-256 of name.
func (k Key) Sum(name []byte) [32]byte {
	mac := hmac.New(func() hash.Hash { return sha3.New256() }, k[:])
	mac.Write(name)
	return [32]byte(mac.Sum(nil))
}

// Of returns the pseudonym of name: the first 128 bits of its Sum, as 32 hexadecimal digits.
func (k Key) Of(name string) string {
	sum := k.Sum([]byte(name))
	return hex.EncodeToString(sum[:size])
}

// Once is Of for a name that may be a pseudonym already, which it leaves as it is.
// It is not for names that must be hidden whatever they look like.
func (k Key) Once(name string) string {
	if sum, err := hex.DecodeString(name); err == nil && len(sum) == size {
		return name
	}
	return k.Of(name)
}

// String keeps the key out of messages.
func (Key) String() string { return "(secret key)" }

// MinAggregate is the fewest circuits of other people that a row or a step of a result may describe.
// A pseudonym hides a site's name, but not that one visit to it took place.
const MinAggregate = 20
