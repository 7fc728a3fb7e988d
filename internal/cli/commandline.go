package cli

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/telltale-privacy/telltale/result"
)

// commandLine returns the words that repeat the job, without the flags that only say where results go.
func (j *job) commandLine(r *result.Result) string {
	words := []string{j.cmd.CommandPath()}
	args := j.args
	if j.cmd.Flags().Changed("user-per-file") || slices.Contains(r.Settings, result.Setting{Name: "user_per_file", Value: true}) {
		args = []string{"PATH..."} // such files tend to bear their users' names
	}
	for _, arg := range args {
		words = append(words, shellWord(arg))
	}
	j.cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch {
		case slices.Contains([]string{"json", "html", "figures", "fail-above"}, flag.Name):
		case flag.NoOptDefVal == "":
			for _, value := range flagValues(flag) {
				words = append(words, "--"+flag.Name, shellWord(value))
			}
		case flag.Value.String() == flag.NoOptDefVal:
			words = append(words, "--"+flag.Name)
		default:
			words = append(words, "--"+flag.Name+"="+shellWord(flag.Value.String()))
		}
	})
	return strings.Join(words, " ")
}

// shellWord quotes a word for a shell. A URL loses its account and query, which may hold secrets.
func shellWord(word string) string {
	if strings.Contains(word, "://") {
		address, err := url.Parse(word)
		if err != nil {
			return "URL"
		}
		word = (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
	}
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=.,:/@%", r)
	}
	if word == "" || strings.ContainsFunc(word, special) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return word
}
