package sanitize

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
)

const (
	keyFileTag = "telltale-key-"
	keyFileV1  = keyFileTag + "v1 "
	// keyPurpose salts the derivation. It is part of the key file's format.
	keyPurpose = "telltale host pseudonyms v1"

	maxKeyFile = 4096
	// weakSecret is the length below which a secret draws a warning.
	weakSecret = 20
)

// A Secret lets several contributors give the same host the same pseudonym. Whoever has it can test guesses of host
// names against those pseudonyms. It has no bearing on users' pseudonyms.
type Secret struct {
	key  func() pseudonym.Key
	weak bool
}

// NewKeyFile returns the text of a key file with a new random secret.
func NewKeyFile() string { return keyFileV1 + rand.Text() + "\n" }

// ReadSecret reads a key file: one from [NewKeyFile], a passphrase, or random bytes. A byte order mark and the space
// around the secret do not count, so that the file may pass through any editor.
func ReadSecret(r io.Reader) (*Secret, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxKeyFile+1))
	secret := bytes.TrimSpace(text)
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxKeyFile:
		return nil, fmt.Errorf("it is over %d bytes long, so it is no key file", maxKeyFile)
	case len(secret) == 0:
		return nil, errors.New("it is empty")
	case bytes.HasPrefix(secret, []byte(keyFileTag)) && !bytes.HasPrefix(secret, []byte(keyFileV1)):
		return nil, errors.New("it is damaged, or from a later release of Telltale")
	}
	secret = bytes.TrimPrefix(secret, []byte(keyFileV1))
	key := sync.OnceValue(func() pseudonym.Key { return pseudonym.Derive(secret, keyPurpose) })
	return &Secret{key: key, weak: len(secret) < weakSecret}, nil
}

// checkCode returns a short code that contributors can compare, to see that they have the same secret.
func (s *Secret) checkCode() string { return s.key().Of("key check")[:8] } // no host has a space in its name
