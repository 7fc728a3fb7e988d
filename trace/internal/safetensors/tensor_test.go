package safetensors

import "testing"

func TestBfloat16(t *testing.T) {
	var got [2]float32
	stored := Tensor{Precision: bfloat16, data: []byte{0xc0, 0x3f, 0x20, 0xc1}}
	if err := stored.Decode(got[:], 0); err != nil || got != [2]float32{1.5, -10} {
		t.Errorf("got %v, %v", got, err)
	}
}
