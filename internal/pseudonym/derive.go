package pseudonym

import "golang.org/x/crypto/argon2"

// Derive returns the key that belongs to a secret which several people share. It is slow on purpose, in case the
// secret can be guessed: Argon2id with the second set of parameters that RFC 9106 recommends.
//
// Pseudonyms of different years must match, so neither these parameters nor a caller's purpose may ever change.
func Derive(secret []byte, purpose string) Key {
	const passes, kibibytes, lanes = 3, 64 << 10, 4
	return Key(argon2.IDKey(secret, []byte(purpose), passes, kibibytes, lanes, keySize))
}
