package npy

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

func TestMatrixRoundTrips(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(1, 70).Draw(t, "width")
		want := rapid.SliceOfN(rapid.SliceOfN(rapid.Float32Range(-1e30, 1e30), width, width), 1, 9).Draw(t, "rows")
		var file bytes.Buffer
		if err := WriteMatrix(&file, want); err != nil || (file.Len()-4*width*len(want))%64 != 0 {
			t.Fatalf("wrote %d bytes, %v; want the values aligned", file.Len(), err)
		}
		if got, err := ReadMatrix(&file); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func withDict(dict, values string) string {
	return Magic + "\x01\x00" + string([]byte{byte(len(dict)), 0}) + dict + values
}

func TestMatrixFromPython2InFortranOrder(t *testing.T) {
	file := withDict("{'descr': '>f2', 'fortran_order': True, 'shape': (2L, 2L), }\n", "\x3c\x00\xc0\x00\x38\x00\x00\x01")
	got, err := ReadMatrix(strings.NewReader(file))
	if want := [][]float32{{1, 0.5}, {-2, 0x1p-24}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestMatrixRefusals(t *testing.T) {
	nan := binary.LittleEndian.AppendUint64(AppendHeader(nil, "<f8", 1, 1), math.Float64bits(math.NaN()))
	for file, want := range map[string]string{
		"1,2,3\n4,5,6\n":                                         "not a plain NumPy array",
		Magic + "\x02\x00\xff\xff\xff\xff":                       "not a plain NumPy array",
		withDict("{'descr': [('a', '<f4')], 'shape': (1,)}", ""): "not a plain NumPy array",
		string(AppendHeader(nil, "<f4", 3)):                      "not a table",
		string(AppendHeader(nil, "<c8", 3, 3)):                   `type "<c8"`,
		string(AppendHeader(nil, "<f4", 3, 3)):                   "cut off",
		string(AppendHeader(nil, "<f4", 1<<20, 1<<10)):           "above the limit",
		string(AppendHeader(nil, "<f4", 1<<62, 1<<62)):           "above the limit",
		string(nan): "row 0 holds NaN",
	} {
		if _, err := ReadMatrix(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzReadMatrix(f *testing.F) {
	f.Add(append(AppendHeader(nil, "<f4", 2, 1), make([]byte, 8)...))
	f.Add([]byte(withDict("{'descr':'>i2','fortran_order':True,'shape':(2,2)}", "12345678")))
	f.Fuzz(func(t *testing.T, file []byte) {
		if rows, err := ReadMatrix(bytes.NewReader(file)); err == nil && len(rows)*len(rows[0]) > len(file) {
			t.Fatalf("%d bytes gave %d rows of %d", len(file), len(rows), len(rows[0]))
		}
	})
}
