package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/filegen"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// TestDocs runs the commands of each page's sh blocks in order, on synthetic files.
// Those of console blocks need more than a test has, and are only parsed.
func TestDocs(t *testing.T) {
	fixtures := t.TempDir()
	if err := writeFixtures(t, fixtures); err != nil {
		t.Fatal(err)
	}
	for _, page := range docPages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			for _, words := range shownCommands(codeBlocks(t, page, "console")) {
				checkUsage(t, words)
			}
			commands, dir := shownCommands(codeBlocks(t, page, "sh")), t.TempDir()
			if len(commands) == 0 {
				return
			}
			if err := os.CopyFS(dir, os.DirFS(fixtures)); err != nil {
				t.Fatal(err)
			}
			for _, words := range commands {
				runShown(t, dir, words)
			}
		})
	}
}

// The program is built outside the module's folder, where it cannot import internal packages.
func TestLibraryExample(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	source := strings.TrimSuffix(strings.TrimPrefix(codeBlocks(t, "../../docs/library.md", "go"), "```go\n"), "```")
	if err := errors.Join(writeFixtures(t, dir), os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o600)); err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(dir, "audits.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s", "-o", program, filepath.Join(dir, "main.go")) // -s links sooner
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`^.*sites.*\n.*users.*\n$`).Match(out) {
		t.Errorf("want a finding on sites and one on users, got %v:\n%s", err, out)
	}
}

func TestDocLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)]*))?\)`)
	for _, page := range docPages(t) {
		for _, match := range link.FindAllStringSubmatch(readPage(t, page), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page))), match[2]
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(readPage(t, target)), anchor) {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), match[0][1:])
			}
		}
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func docPages(t *testing.T) []string {
	t.Helper()
	top, errTop := filepath.Glob("../../*.md")
	pages, err := filepath.Glob("../../docs/*.md")
	if err := errors.Join(errTop, err); err != nil || len(pages) == 0 {
		t.Fatal("found no docs:", err)
	}
	return append(top, pages...)
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func codeBlocks(t *testing.T, page, language string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	return strings.Join(block.FindAllString(readPage(t, page), -1), "\n")
}

// shownCommands returns the arguments of each line of text that runs Telltale, up to any comment.
func shownCommands(text string) [][]string {
	line := regexp.MustCompile(`(?m)^ *(?:\$ )?(?:telltale|go run \./cmd/telltale) (.*?)(?: +#.*)?$`)
	word := regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`)
	var commands [][]string
	for _, match := range line.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		words := word.FindAllString(match[1], -1)
		for i := range words {
			words[i] = strings.NewReplacer(`'`, "", `"`, "").Replace(words[i])
		}
		commands = append(commands, words)
	}
	return commands
}

// checkUsage checks that words name a command, its flags and fitting arguments, and that a report would record them.
func checkUsage(t *testing.T, words []string) {
	t.Helper()
	if end := slices.IndexFunc(words, func(w string) bool { return slices.Contains([]string{">", "|", "&"}, w) }); end >= 0 {
		words = words[:end]
	}
	if line := parseOnly(t, words); line != "" {
		if again := parseOnly(t, shownCommands(line)[0]); again != line {
			t.Errorf("a report would record\n%s\nwhich reads back as\n%s", line, again)
		}
	}
}

// parseOnly returns the command line that a report on words would record.
func parseOnly(t *testing.T, words []string) (line string) {
	t.Helper()
	root := newRoot()
	for _, cmd := range allCommands(root) {
		if !cmd.HasSubCommands() {
			command.Running(cmd, func(_ context.Context, j *command.Job) error {
				line = j.CommandLine(&result.Result{})
				return nil
			})
		}
	}
	var out strings.Builder
	if command.Execute(t.Context(), root, words, &out, &out) != command.StatusDone {
		t.Errorf("telltale %s\n%s", strings.Join(words, " "), &out)
	}
	return line
}

func runShown(t *testing.T, dir string, words []string) {
	t.Helper()
	var redirect string
	if i := slices.Index(words, ">"); i >= 0 {
		words, redirect = words[:i], words[i+1]
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "telltale", words...) // this test's own binary, by way of TestMain
	cmd.Dir, cmd.Stderr = dir, &stderr
	began := time.Now()
	stdout, err := cmd.Output()
	t.Logf("%.1f s: telltale %s", time.Since(began).Seconds(), strings.Join(words, " "))
	if err != nil && cmd.ProcessState.ExitCode() != command.StatusAboveLimit {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	if redirect != "" {
		if err := os.WriteFile(filepath.Join(dir, redirect), stdout, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// writeFixtures makes the files that the docs may name. docs/contributing.md lists them.
func writeFixtures(t *testing.T, dir string) error {
	t.Helper()
	ctx, at := t.Context(), func(name string) string { return filepath.Join(dir, name) }
	world := tracegen.World{Sites: 12, Cells: 60}
	exit := world.Crawl(24, 0)
	entry := slices.Clone(exit)
	for i := range entry {
		entry[i] = tracegen.AtEntry(entry[i], 50*time.Millisecond)
	}
	events := slices.Collect(tracegen.World{Sites: 60, Cells: 60, Skew: 1.1}.Stream(600, 72*time.Hour))
	for i := range events {
		events[i].Private = true
	}
	log := loggen.Office(40, 14, 1).Log()
	errs := []error{
		filegen.WriteTraces(ctx, "wang", at("traces"), world.Crawl(24, 60)),
		filegen.WriteTraces(ctx, "npz", at("traces.npz"), exit),
		filegen.WriteTraces(ctx, "wang", at("exit"), exit),
		filegen.WriteTraces(ctx, "wang", at("entry"), entry),
		filegen.WriteTraces(ctx, "gwf", at("exit.log"), events),
		filegen.WriteLog("squid", at("access.log"), log),
		filegen.WriteLog("csv", at("log.csv"), log),
		filegen.WriteLog("pihole", at("pihole-FTL.db"), log),
		os.WriteFile(at("sites.txt"), []byte("0\n1\n2\n3\n4\n"), 0o600),
	}
	var domains strings.Builder
	crawl := tracegen.World{Sites: 5, Cells: 60}.Crawl(4, 0)
	for site := range 5 {
		fmt.Fprintln(&domains, tracegen.Site(site))
		visits := slices.DeleteFunc(slices.Clone(crawl), func(t trace.Trace) bool { return t.Site != tracegen.Site(site) })
		for i := range visits {
			visits[i].Site = "" // for bare numbers as file names
		}
		errs = append(errs, filegen.WriteTraces(ctx, "wang", at("crawl/"+tracegen.Site(site)), visits))
	}
	return errors.Join(append(errs, os.WriteFile(at("domains.txt"), []byte(domains.String()), 0o600))...)
}
