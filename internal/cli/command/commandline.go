package command

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/telltale-privacy/telltale/result"
)

// CommandLine returns the words that repeat the job, without the flags that only say where results go.
func (j *Job) CommandLine(r *result.Result) string {
	return strings.Join(append([]string{j.Cmd.CommandPath()}, j.words(r, func(string) bool { return true })...), " ")
}

// Advise returns a command in quotes, ready to run on the job's own input: with the job's arguments, those of its flags
// that the command also has, and then some more words. It is for wording a hint.
func (j *Job) Advise(command string, more ...string) string {
	return j.advise(command, func(name string) bool { return name != "new-key" }, more) // a key that the job has made is no longer new
}

// AdviseAnew is [Job.Advise] with only the flags that say how to read the input, for a command that asks another question.
func (j *Job) AdviseAnew(command string, more ...string) string {
	reads := func(name string) bool { return slices.Contains(j.Cmd.Flag(name).Annotations["section"], InputSection) }
	return j.advise(command, reads, more)
}

func (j *Job) advise(command string, wanted func(flag string) bool, more []string) string {
	advised, _, _ := j.Cmd.Root().Find(strings.Fields(command)) // the caller names one that exists
	words := j.words(j.result, func(name string) bool {
		return advised.Flags().Lookup(name) != nil && !slices.Contains(more, "--"+name) && wanted(name)
	})
	if len(j.Args) == 0 {
		words = []string{"PATH..."}
	}
	return `"` + strings.Join(slices.Concat([]string{advised.CommandPath()}, words, more), " ") + `"`
}

// words returns the job's arguments and the wanted ones of its flags, other than those that say where results go.
func (j *Job) words(r *result.Result, wanted func(flag string) bool) (words []string) {
	args := j.Args
	if j.Cmd.Flags().Changed("user-per-file") || r != nil && slices.Contains(r.Settings, result.Setting{Name: "user_per_file", Value: true}) {
		args = []string{"PATH..."} // such files tend to bear their users' names
	}
	for _, arg := range args {
		words = append(words, shellWord(arg))
	}
	j.Cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch {
		case slices.Contains([]string{"json", "html", "figures", "fail-above"}, flag.Name) || !wanted(flag.Name):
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
	return words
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
