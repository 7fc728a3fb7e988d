package extractor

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
)

const (
	// formatVersion is that of models and of checkpoints. Every release reads all earlier ones.
	formatVersion = 1
	// largestFile bounds what is read into memory. It leaves room for 40 million training traces.
	largestFile = 1 << 30
	metadataKey = "__metadata__"
)

// A tensorFile is the content of a safetensors file: the length of a JSON header, the header, and
// the bytes of the tensors.
type tensorFile struct {
	tensors  map[string]tensor
	metadata map[string]string
}

var errNotTensors = errors.New("it is not a safetensors file that 'telltale traces train' made")

func damaged(why string) error {
	return fmt.Errorf("it is damaged (%s); try another copy", why)
}

func readTensorFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode()&(os.ModeDir|os.ModeDevice) != 0 || info.Size() > largestFile {
		return nil, errNotTensors
	}
	return os.ReadFile(path)
}

// parseTensorFile checks that the file is whole and of the given kind. One that PyTorch saved has
// no kind, version or checksum, and is taken as it is.
func parseTensorFile(data []byte, kind string) (tensorFile, error) {
	if len(data) < 9 || data[8] != '{' {
		return tensorFile{}, errNotTensors
	}
	size, data := binary.LittleEndian.Uint64(data), data[8:]
	if size > uint64(len(data)) {
		return tensorFile{}, damaged("it is cut short")
	}
	file, err := parseHeader(data[:size], data[size:])
	if err != nil {
		return file, err
	}
	if text, ok := file.metadata["format_version"]; ok && text != strconv.Itoa(formatVersion) {
		return file, fmt.Errorf("it has format version %q, and this release reads %d; upgrade telltale", text, formatVersion)
	}
	if sum, ok := file.metadata["checksum"]; ok && sum != file.checksum() {
		return file, damaged("its checksum does not match")
	}
	if found, ok := file.metadata["kind"]; ok && found != kind {
		return file, fmt.Errorf("it is a %q, not a %q; check the path", found, kind)
	}
	return file, nil
}

func parseHeader(header, data []byte) (tensorFile, error) {
	file := tensorFile{tensors: map[string]tensor{}}
	unreadable := damaged("its header is unreadable")
	decoder := json.NewDecoder(bytes.NewReader(header))
	if _, err := decoder.Token(); err != nil {
		return file, unreadable
	}
	for decoder.More() {
		token, err := decoder.Token()
		name, _ := token.(string)
		if name == metadataKey && decoder.Decode(&file.metadata) == nil {
			continue
		}
		var t tensor
		if err != nil || name == metadataKey || decoder.Decode(&t) != nil || t.Offsets[0] < 0 || t.Offsets[0] > t.Offsets[1] {
			return file, unreadable
		}
		if t.Offsets[1] > len(data) {
			return file, damaged("it is cut short")
		}
		t.data = data[t.Offsets[0]:t.Offsets[1]]
		file.tensors[name] = t
	}
	return file, nil
}

// checksum covers every tensor and all other metadata, in whatever order the file has them.
func (f tensorFile) checksum() string {
	sum := xxhash.New()
	for _, key := range slices.Sorted(maps.Keys(f.metadata)) {
		if key != "checksum" {
			_, _ = sum.WriteString(key + "\x00" + f.metadata[key] + "\x00")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.tensors)) {
		_, _ = sum.WriteString(name + "\x00")
		_, _ = sum.Write(f.tensors[name].data)
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}

func (f tensorFile) hasPrefix(prefix string) bool {
	for name := range f.tensors {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// tensor returns the named tensor, which must have the given shape.
func (f tensorFile) tensor(name string, shape ...int) (tensor, error) {
	t, ok := f.tensors[name]
	size := t.Precision.size()
	for _, length := range shape {
		size *= length
	}
	switch {
	case !ok:
		return t, damaged("it lacks " + name)
	case t.Precision.size() == 0:
		return t, fmt.Errorf("%s has type %q; save it as F32, F16 or BF16", name, t.Precision)
	case !slices.Equal(t.Shape, shape):
		return t, fmt.Errorf("%s has shape %v, not %v; only the network of 'telltale traces train' can be run", name, t.Shape, shape)
	case len(t.data) != size:
		return t, damaged(name + " has the wrong size")
	}
	return t, nil
}

func (f tensorFile) write(w io.Writer, kind string) error {
	f.metadata["kind"], f.metadata["format_version"] = kind, strconv.Itoa(formatVersion)
	f.metadata["checksum"] = f.checksum()
	entries := map[string]any{metadataKey: f.metadata}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(f.tensors)) {
		t := f.tensors[name]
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
