package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"testing"
	"testing/fstest"
)

func stage(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"v1/telltale": {Data: []byte("program")}}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestProgramInTarIsExecutable(t *testing.T) {
	packed, err := tarFolder(stage(t))
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	header, err := tar.NewReader(unpacked).Next()
	if err != nil || header.Name != "v1/telltale" || header.Mode != 0o755 || !header.ModTime.Equal(archiveDate()) {
		t.Errorf("got %+v, %v", header, err)
	}
}

func TestZipHoldsTheProgram(t *testing.T) {
	packed, err := zipFolder(stage(t))
	if err != nil {
		t.Fatal(err)
	}
	files, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(files, "v1/telltale"); string(content) != "program" {
		t.Errorf("got %q, %v", content, err)
	}
}
