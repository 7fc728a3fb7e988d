// Package safetensors reads and writes the files of models and checkpoints.
package safetensors

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/telltale-privacy/telltale/internal/hint"
)

const (
	// formatVersion is that of models and of checkpoints. Every release reads all earlier ones.
	formatVersion = 1
	// largestFile bounds what is read into memory. It leaves room for 40 million training traces.
	largestFile = 1 << 30
	metadataKey = "__metadata__"
)

// A File is the content of a safetensors file: the length of a JSON header, the header, and
// the bytes of the tensors.
type File struct {
	Tensors  map[string]Tensor
	Metadata map[string]string
}

// New returns a file without tensors.
func New(metadata map[string]string) File { return File{map[string]Tensor{}, metadata} }

var errNotTensors = hint.Wrap(errors.New("it is not a safetensors file"), hint.MakeModel{})

// Damaged returns the error for a file that is not whole.
func Damaged(why string) error {
	return fmt.Errorf("it is damaged (%s); try another copy", why)
}

// ReadFile returns the bytes to parse, and refuses what is too large or no file.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode()&(os.ModeDir|os.ModeDevice) != 0 || info.Size() > largestFile {
		return nil, errNotTensors
	}
	return os.ReadFile(path)
}

// Parse checks that the file is whole and of the given kind. One that PyTorch saved has
// no kind, version or checksum, and is taken as it is.
func Parse(data []byte, kind string) (File, error) {
	if len(data) < 9 || data[8] != '{' {
		return File{}, errNotTensors
	}
	size, data := binary.LittleEndian.Uint64(data), data[8:]
	if size > uint64(len(data)) {
		return File{}, Damaged("it is cut short")
	}
	file, err := parseHeader(data[:size], data[size:])
	if err != nil {
		return file, err
	}
	if text, ok := file.Metadata["format_version"]; ok && text != strconv.Itoa(formatVersion) {
		return file, fmt.Errorf("it has format version %q, and this release reads %d; upgrade telltale", text, formatVersion)
	}
	if sum, ok := file.Metadata["checksum"]; ok && sum != file.checksum() {
		return file, Damaged("its checksum does not match")
	}
	if found, ok := file.Metadata["kind"]; ok && found != kind {
		return file, fmt.Errorf("it is a %q, not a %q; check the path", found, kind)
	}
	return file, nil
}

func parseHeader(header, data []byte) (File, error) {
	file := File{Tensors: map[string]Tensor{}}
	unreadable := Damaged("its header is unreadable")
	decoder := json.NewDecoder(bytes.NewReader(header))
	if _, err := decoder.Token(); err != nil {
		return file, unreadable
	}
	for decoder.More() {
		token, err := decoder.Token()
		name, _ := token.(string)
		if name == metadataKey && decoder.Decode(&file.Metadata) == nil {
			continue
		}
		var t Tensor
		if err != nil || name == metadataKey || decoder.Decode(&t) != nil || t.Offsets[0] < 0 || t.Offsets[0] > t.Offsets[1] {
			return file, unreadable
		}
		if t.Offsets[1] > len(data) {
			return file, Damaged("it is cut short")
		}
		t.data = data[t.Offsets[0]:t.Offsets[1]]
		file.Tensors[name] = t
	}
	return file, nil
}

// checksum covers every tensor and all other metadata, in whatever order the file has them.
func (f File) checksum() string {
	sum := xxhash.New()
	for _, key := range slices.Sorted(maps.Keys(f.Metadata)) {
		if key != "checksum" {
			_, _ = sum.WriteString(key + "\x00" + f.Metadata[key] + "\x00")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		_, _ = sum.WriteString(name + "\x00")
		_, _ = sum.Write(f.Tensors[name].data)
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}

// HasPrefix reports whether a tensor's name begins with prefix.
func (f File) HasPrefix(prefix string) bool {
	for name := range f.Tensors {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// Tensor returns the named tensor, which must have the given shape.
func (f File) Tensor(name string, shape ...int) (Tensor, error) {
	t, ok := f.Tensors[name]
	size := t.Precision.size()
	for _, length := range shape {
		size *= length
	}
	switch {
	case !ok:
		return t, Damaged("it lacks " + name)
	case t.Precision.size() == 0:
		return t, fmt.Errorf("%s has type %q; save it as F32, F16 or BF16", name, t.Precision)
	case !slices.Equal(t.Shape, shape):
		return t, fmt.Errorf("%s has shape %v, not %v; only the extractor's network can be run", name, t.Shape, shape)
	case len(t.data) != size:
		return t, Damaged(name + " has the wrong size")
	}
	return t, nil
}

// Write writes the file, with its kind, version and checksum. The same content gives the same bytes.
func (f File) Write(w io.Writer, kind string) error {
	f.Metadata["kind"], f.Metadata["format_version"] = kind, strconv.Itoa(formatVersion)
	f.Metadata["checksum"] = f.checksum()
	entries := map[string]any{metadataKey: f.Metadata}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		t := f.Tensors[name]
		t.Offsets = [2]int{len(data), len(data) + len(t.data)}
		entries[name], data = t, append(data, t.data...)
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	// Spaces align the tensors, for readers that map the file into memory.
	header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...)
	_, err = w.Write(slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, data))
	return err
}
