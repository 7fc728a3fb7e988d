package pickle

import (
	"slices"

	"github.com/telltale-privacy/telltale/internal/npy"
)

// The names that a dict may use.
const (
	orderedDict global = "collections.OrderedDict"
	defaultDict global = "collections.defaultdict"
	list2       global = "__builtin__.list" // what a defaultdict makes
	list3       global = "builtins.list"
)

// dict carries out the opcodes of dicts, and reports whether op is one.
func (m *machine) dict(op byte) bool {
	switch op {
	case '}':
		m.push(m.newDict())
	case 'd':
		items := slices.Clone(m.popMarked())
		m.push(m.newDict())
		m.setItems(items)
	case 's':
		m.setItems(m.popFrom(len(m.stack) - 2))
	case 'u':
		m.setItems(m.popMarked())
	default:
		return false
	}
	return true
}

func (m *machine) newDict() *Array {
	return &Array{Header: npy.Header{Type: objectType, Shape: []int{0}}, Keys: []any{}, budget: m.budget}
}

// setItems adds keys and values, which alternate, to the dict on top of the stack.
func (m *machine) setItems(items []any) {
	dict := as[*Array](m, m.top())
	if m.err != nil || !m.require(dict.Keys != nil && len(items)%2 == 0) {
		return
	}
	for pair := range slices.Chunk(items, 2) {
		dict.Keys, dict.Items = append(dict.Keys, m.item(pair[0])), append(dict.Items, m.item(pair[1]))
		dict.Shape[0]++
	}
}
