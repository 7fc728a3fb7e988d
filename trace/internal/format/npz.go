package format

import (
	"bytes"
	"io"

	"github.com/telltale-privacy/telltale/internal/npy"
)

// npzFormat is NumPy arrays of traces and of their labels: X and y in WFlib, data and labels in AWF.
// An .npz is a zip archive, so its arrays arrive here one by one, as a folder of .npy files would.
type npzFormat struct{}

func (npzFormat) name() string { return "npz" }

func (npzFormat) recognize(_ string, head []byte) bool {
	return bytes.HasPrefix(head, []byte(npy.Magic))
}

func (f npzFormat) read(r *reading) error {
	if !f.recognize("", r.in.Head()) {
		return r.notTraces(r.file)
	}
	role := r.arrayRole()
	h, length, err := npy.ReadHeader(bytes.NewReader(r.in.Head()))
	if isDict := err == nil && h.Type.Kind == npy.Object && len(h.Shape) == 0; role == otherArray && !isDict {
		r.newBatch().note(unknownArray, 0)
		return nil
	}
	if err != nil {
		return err
	}
	if h.Type.Kind == npy.Object {
		err = r.readPickle(role, int64(length))
	} else if _, err = r.in.Discard(length); err == nil {
		err = r.readArray(role, h, r.in)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r.in) // the archive's checksum is tested at the end
	}
	return err
}
