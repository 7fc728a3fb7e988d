package output

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var errBroken = errors.New("broken")

func writing(text string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, writeErr := io.WriteString(w, text)
		return errors.Join(writeErr, err)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// wantFiles checks every file under the working folder, hidden ones too.
func wantFiles(t *testing.T, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		got[filepath.ToSlash(path)] = string(content)
		return err
	}))
	if !maps.Equal(got, want) {
		t.Errorf("files are %.40q, want %q", got, want)
	}
}

func TestFileIsWholeOrUntouched(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, File("a", writing("first", nil)), File("a", writing("second", nil)))
	for _, name := range []string{"a", "b"} {
		if err := File(name, writing(strings.Repeat("x", 1<<20), errBroken)); !errors.Is(err, errBroken) {
			t.Errorf("got %v", err)
		}
	}
	wantFiles(t, map[string]string{"a": "second"})
}

func TestFolderIsWholeOrAbsent(t *testing.T) {
	t.Chdir(t.TempDir())
	filling := func(err error) func(string) error {
		return func(dir string) error {
			return errors.Join(os.WriteFile(filepath.Join(dir, "f"), []byte("x"), 0o600), err)
		}
	}
	must(t, os.Mkdir("empty", 0o700), Folder("empty", filling(nil)), Folder("new/", filling(nil)))
	if Folder("failed", filling(errBroken)) == nil || Folder("new", filling(nil)) == nil || Folder("new/f", filling(nil)) == nil {
		t.Error("a failed folder, a full one or a file was accepted")
	}
	wantFiles(t, map[string]string{"empty/f": "x", "new/f": "x"})
}

func TestFolderCanBeTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Folder(".", func(dir string) error { return File(filepath.Join(dir, "f"), writing("x", nil)) }))
	wantFiles(t, map[string]string{"f": "x"})
}

func TestFilesStayInTheirFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Files("out", map[string]func(io.Writer) error{"../a.csv": writing("1", nil), "b": writing("2", nil)}))
	if Files("out", map[string]func(io.Writer) error{"a": writing("3", nil), "b": writing("3", nil)}, "out/b") == nil {
		t.Error("an input was replaced")
	}
	wantFiles(t, map[string]string{"out/..%2Fa.csv": "1", "out/b": "2"})
}

func TestCheckFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("traces/deep", 0o700), File("traces/deep/0-0", writing("", nil)), File("log", writing("", nil)),
		File("old", writing("", nil)), os.Link("log", "hard"))
	if err := os.Symlink("log", "soft"); err != nil {
		t.Skip("cannot make links:", err)
	}
	for path, want := range map[string]string{
		"new": "", "old": "", "traces/new": "",
		"log": "among the inputs", "traces/../log": "among the inputs", "hard": "among the inputs", "soft": "among the inputs",
		"traces/deep/0-0": "among the inputs", "traces": "is a folder", "none/": "is a folder", "none/new": "no folder none", "": "no name",
	} {
		err := CheckFile(path, "log", "traces", "missing", "-")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
	wantFiles(t, map[string]string{"traces/deep/0-0": "", "log": "", "old": "", "hard": "", "soft": ""})
}
