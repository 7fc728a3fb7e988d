package pickle

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/npy"
)

// Package tracefile checks the values in these files, which NumPy wrote.
func realPickles(t testing.TB) (all []string) {
	names, _ := filepath.Glob("../../tracefile/testdata/*/*/*.pkl")
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, string(data))
	}
	if len(all) == 0 {
		t.Fatal("found no pickles")
	}
	return all
}

// loadAll loads a pickle and visits its rows.
func loadAll(data string) error {
	a, err := Load(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))))
	if err != nil {
		return err
	}
	if a.Type.Kind != npy.Object {
		if n, err := io.Copy(io.Discard, a.Values()); err != nil || n != int64(a.Len()*a.Type.Size) {
			panic("the values do not fit the shape")
		}
		return nil
	}
	for row, err := range a.Rows() {
		if err == nil && a.Keys == nil {
			_, _, err = row.Numbers(nil, 1<<20)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func TestRefusals(t *testing.T) {
	row := "](" + strings.Repeat("K\x01", 10000) + "eq\x00"
	for data, want := range map[string]string{
		"cos\nsystem\n(S'true'\ntR.":                    `calls "os.system"`,
		"\x80\x04\x8c\x08builtins\x8c\x04eval\x93.":     `calls "builtins.eval"`,
		"(ipandas.core.frame\nDataFrame\n.":             `calls "pandas.core.frame.DataFrame"`,
		"\x80\x04\x8f.":                                 "other than an array",
		"\x80\x04\x8e\xff\xff\xff\xff\xff\xff\xff\x7f.": "cut off",
		"]h\x07.": "damaged",
		"](" + row + strings.Repeat("h\x00", 10000) + "e.": "repeats its values",
	} {
		if err := loadAll(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", data, err, want)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	for _, data := range realPickles(t) {
		for n := len(data) - 1; n >= 0; n -= 1 + len(data)/40 {
			if err := loadAll(data[:n]); !errors.Is(err, ErrCutOff) {
				t.Errorf("%.30q cut to %d bytes: got %v", data, n, err)
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, data := range realPickles(f) {
		f.Add(data)
	}
	f.Add("}(K\x00]]](G?\xe0\x00\x00\x00\x00\x00\x00K\x01eaau.")
	f.Fuzz(func(_ *testing.T, data string) {
		_ = loadAll(data) // it must neither panic nor hang
	})
}
