package nn

import "testing"

func TestPackDescribesTheExtractor(t *testing.T) {
	for length := 1; length <= InputSize; length++ {
		var pack Pack
		pack.Add(length)
		live := []Range{{0, length}}
		for i, l := range Extractor.Layers[:3*Blocks] {
			if live = l.Reach(nil, live); l.Kind != MaxPool {
				continue
			}
			block, mask := i/3, l.Mask(0, 1, 0)
			if int(pack.Spans[block+1][0].Live) != live[0].To || l.Lead != PoolLeads[block] || l.Output.Length != Lengths[block+1] {
				t.Fatalf("length %d, block %d: the pack has %+v, and the layer %+v reaches %v", length, block, pack.Spans[block+1], l, live)
			}
			if want := (Mask{0, uint64(1<<22 | block<<20), DropBelow, KeepScale}); block < Blocks-1 && mask != want {
				t.Fatalf("block %d has the mask %v, want %v", block, mask, want)
			}
		}
	}
}
