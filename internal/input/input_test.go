package input

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

var archives = []string{"set.tar.gz", "set.tar.xz", "set.tar.zst", "set.tar.bz2", "set.zip"}

func contents(ctx context.Context, paths ...string) (map[string]string, error) {
	got := map[string]string{}
	return got, Walk(ctx, paths, func(f *File) error {
		data, err := io.ReadAll(io.LimitReader(f, 1<<20))
		got[f.Name] = string(data)
		return err
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func save(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return name
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write(data))
	must(0, w.Close())
	return b.Bytes()
}

func tarred(header tar.Header, data []byte) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	header.Size = int64(len(data))
	must(0, w.WriteHeader(&header))
	must(w.Write(data))
	must(0, w.Close())
	return b.Bytes()
}

func TestFoldersAndArchivesGiveTheSameFiles(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "set/a", []byte("one\n"))
	save(t, dir, "set/sub/b.gz", gzipped([]byte("two\n")))
	for _, litter := range []string{"set/.DS_Store", "set/._a", "__MACOSX/set/a", ".git/HEAD"} {
		save(t, dir, litter, []byte("x"))
	}
	_ = os.Symlink(dir, filepath.Join(dir, "set", "loop")) // Windows may refuse
	paths := []string{dir}
	for _, name := range archives {
		paths = append(paths, save(t, t.TempDir(), "no-ending", must(os.ReadFile("testdata/"+name))))
	}
	want := map[string]string{"set/a": "one\n", "set/sub/b": "two\n"}
	for i, p := range paths {
		if got, err := contents(t.Context(), p); err != nil || !maps.Equal(got, want) {
			t.Errorf("path %d: got %q, %v", i, got, err)
		}
	}
}

func TestByteOrderMarks(t *testing.T) {
	for _, data := range []string{"é\n", "\xef\xbb\xbfé\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		got, err := contents(t.Context(), save(t, t.TempDir(), "f", []byte(data)))
		if err != nil || got["f"] != "é\n" {
			t.Errorf("%q: got %q, %v", data, got, err)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	dir := t.TempDir()
	check := func(name string, data []byte) {
		_, err := contents(t.Context(), save(t, dir, name, data))
		if _, ok := errors.AsType[*ReadError](err); !ok || !strings.Contains(err.Error(), name+": the file is cut off") {
			t.Errorf("%s cut to %d bytes: got %v", name, len(data), err)
		}
	}
	for _, name := range archives {
		data := must(os.ReadFile("testdata/" + name))
		for n := len(data) - 1; n >= 10; n -= 17 {
			check(name, data[:n])
		}
	}
	plain := tarred(tar.Header{Name: "a"}, make([]byte, 600))
	for _, n := range []int{512, 700, 1200, 1536} { // the last lacks only the end marker
		check("plain.tar", plain[:n])
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	nested := []byte("x")
	for range maxLayers + 1 {
		nested = gzipped(nested)
	}
	link := tarred(tar.Header{Name: "a", Typeflag: tar.TypeLink, Linkname: "b"}, nil)
	for path, want := range map[string]string{
		filepath.Join(dir, "missing"):  "does not exist",
		t.TempDir():                    "holds no files",
		save(t, dir, "nested", nested): "layers",
		save(t, dir, "link", link):     "links inside an archive",
		save(t, dir, "window", []byte("\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00")): "window above the limit",
	} {
		if _, err := contents(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNamesStayInsideTheArchive(t *testing.T) {
	got, err := contents(t.Context(), save(t, t.TempDir(), "t", tarred(tar.Header{Name: "../../etc/a"}, []byte("x"))))
	if err != nil || got["etc/a"] != "x" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRandomAccess(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "plain", []byte("0123456789"))
	save(t, dir, "packed.gz", gzipped([]byte("0123456789")))
	err := Walk(t.Context(), []string{dir, dir}, func(f *File) error {
		f.Head()
		tail := must(io.ReadAll(io.NewSectionReader(must(f.RandomAccess()), 7, 9)))
		if string(tail) != "789" || (f.DiskPath != "") != (f.Name == "plain") {
			t.Errorf("%s: got %q from %q", f.Name, tail, f.DiskPath)
		}
		return nil
	})
	if sources := must(Find([]string{dir, dir})); err != nil || len(sources) != 2 {
		t.Errorf("got %v and %d sources", err, len(sources))
	}
}

func TestABombIsRefusedInLittleMemory(t *testing.T) {
	defer func(limit int64) { maxInMemory = limit }(maxInMemory)
	maxInMemory = 16 * blockSize
	content := bytes.Repeat([]byte("0123456789"), 2*blockSize)
	bomb := save(t, t.TempDir(), "bomb", gzipped(content))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := Walk(t.Context(), []string{bomb}, func(f *File) error {
		_, err := f.RandomAccess()
		return err
	})
	runtime.ReadMemStats(&after)
	if taken := int64(after.TotalAlloc - before.TotalAlloc); err == nil || taken > maxInMemory*2/3 {
		t.Errorf("took %d bytes, and gave %v", taken, err)
	}
	err = Walk(t.Context(), []string{save(t, t.TempDir(), "fits", gzipped(content[:3*blockSize+1]))}, func(f *File) error {
		if !bytes.Equal(must(io.ReadAll(must(f.RandomAccess()))), content[:3*blockSize+1]) {
			t.Error("the content changed")
		}
		return nil
	})
	must(0, err)
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := contents(ctx, "testdata/set.tar.gz"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSilentPipeEndsWithTheContext(t *testing.T) {
	silent, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = silent
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := Walk(ctx, []string{Stdin}, func(*File) error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAFileIsListedOnceUnderItsOwnName(t *testing.T) {
	dir := t.TempDir()
	dated := save(t, dir, "march/day.log", []byte("x"))
	save(t, dir, "twin.log", []byte("x"))
	err := errors.Join(os.Symlink(dated, dir+"/current.log"), os.Symlink("march", dir+"/latest"), os.Link(dated, dir+"/z.log"))
	if err != nil {
		t.Skip("cannot make links:", err)
	}
	got, err := contents(t.Context(), dir, dir+"/current.log")
	if err != nil || !maps.Equal(got, map[string]string{"march/day.log": "x", "twin.log": "x"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRotationDuringTheReadIsRefused(t *testing.T) {
	old, fresh := bytes.Repeat([]byte("old\n"), HeadSize), bytes.Repeat([]byte("new\n"), 2*HeadSize)
	for name, change := range map[string]func(dir string) error{
		"rename": func(dir string) error {
			return errors.Join(os.Rename(dir+"/b", dir+"/c"), os.WriteFile(dir+"/b", fresh, 0o600))
		},
		"remove":                func(dir string) error { return os.Remove(dir + "/b") },
		"truncate the next":     func(dir string) error { return os.Truncate(dir+"/b", 4) },
		"truncate the open":     func(dir string) error { return os.Truncate(dir+"/a", 0) },
		"truncate and write on": func(dir string) error { return os.WriteFile(dir+"/a", fresh, 0o600) },
		"append":                func(dir string) error { return os.WriteFile(dir+"/a", append(old, fresh...), 0o600) },
	} {
		dir, total := t.TempDir(), int64(0)
		save(t, dir, "a", old)
		save(t, dir, "b", old)
		err := Walk(t.Context(), []string{dir}, func(f *File) error {
			if f.Name == "a" {
				must(0, change(dir))
			}
			n, err := io.Copy(io.Discard, f)
			total += n
			return err
		})
		if name == "append" && (err != nil || total != 2*int64(len(old))) {
			t.Errorf("a growing file gave %d bytes and %v", total, err)
		} else if name != "append" && (err == nil || !strings.Contains(err.Error(), "rotation")) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
