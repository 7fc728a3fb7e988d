package torctl

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The constants of cookie authentication (control-spec, sections 3.24 and 5.1).
const (
	cookieSize    = 32
	serverHashKey = "Tor safe cookie authentication server-to-controller hash"
	clientHashKey = "Tor safe cookie authentication controller-to-server hash"
)

func (c *Client) authenticate(ctx context.Context) error {
	info, err := c.Command(ctx, "PROTOCOLINFO 1")
	if err != nil {
		return err
	}
	err = c.logIn(ctx, info)
	if err == nil || errors.Is(err, errClosed) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w: %w", ErrAuthentication, err)
}

// logIn uses the safest of the methods that the lines of a PROTOCOLINFO reply offer.
func (c *Client) logIn(ctx context.Context, info []string) error {
	methods, cookieFile := parseProtocolInfo(info)
	if len(methods) == 0 || slices.Contains(methods, "NULL") {
		_, err := c.Command(ctx, "AUTHENTICATE")
		return err
	}
	safe := slices.Contains(methods, "SAFECOOKIE")
	if !safe && !slices.Contains(methods, "COOKIE") {
		return errors.New("it offers no cookie authentication; add CookieAuthentication 1 to its torrc")
	}
	proof, err := readCookie(cookieFile)
	if err == nil && safe {
		proof, err = c.challenge(ctx, proof)
	}
	if err != nil {
		return err
	}
	_, err = c.Command(ctx, "AUTHENTICATE "+hex.EncodeToString(proof))
	return err
}

func parseProtocolInfo(lines []string) (methods []string, cookieFile string) {
	for _, line := range lines {
		if !strings.HasPrefix(line, "AUTH METHODS=") {
			continue
		}
		methods = strings.Split(Field(line, "METHODS"), ",")
		// Tor escapes the path as C does. Go reads the same escapes, except for that of an apostrophe.
		_, quoted, _ := strings.Cut(line, " COOKIEFILE=")
		quoted, _ = strconv.QuotedPrefix(strings.ReplaceAll(quoted, `\'`, `'`))
		cookieFile, _ = strconv.Unquote(quoted)
	}
	return methods, cookieFile
}

// readCookie refuses a file of any other size than a cookie's, so that a server cannot have us send it some other file.
func readCookie(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() != cookieSize) {
		return nil, fmt.Errorf("%q is not a cookie file of %d bytes", path, cookieSize)
	}
	cookie, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; run as a user who may read tor's cookie file", err)
	}
	return cookie, nil
}

// challenge makes Tor prove that it knows the cookie, and returns our own proof.
func (c *Client) challenge(ctx context.Context, cookie []byte) ([]byte, error) {
	clientNonce := make([]byte, 32)
	rand.Read(clientNonce)
	reply, err := c.Command(ctx, "AUTHCHALLENGE SAFECOOKIE "+hex.EncodeToString(clientNonce))
	if err != nil {
		return nil, err
	}
	// Bad hex fails the comparison below.
	serverHash, _ := hex.DecodeString(Field(reply[0], "SERVERHASH"))
	serverNonce, _ := hex.DecodeString(Field(reply[0], "SERVERNONCE"))
	known := slices.Concat(cookie, clientNonce, serverNonce)
	if !hmac.Equal(serverHash, keyedHash(serverHashKey, known)) {
		return nil, errors.New("it does not know the cookie in its own cookie file; is another tor using that file?")
	}
	return keyedHash(clientHashKey, known), nil
}

func keyedHash(key string, data []byte) []byte {
	h := hmac.New(sha256.New, []byte(key))
	h.Write(data)
	return h.Sum(nil)
}

// Field returns the value of the first KEY=value word of a reply or event, or "". The value cannot hold spaces.
func Field(line, key string) string {
	for word := range strings.FieldsSeq(line) {
		if value, ok := strings.CutPrefix(word, key+"="); ok {
			return value
		}
	}
	return ""
}
