// Package loop writes the loops of the generated assembly.
package loop

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var labelCount int

// NewLabel returns a label that is not in use.
func NewLabel() LabelRef {
	labelCount++
	return LabelRef(fmt.Sprint("L", labelCount))
}

// CountDown repeats body for as long as step can be taken from the counter.
func CountDown(counter reg.Register, step int, body func()) {
	again, done := NewLabel(), NewLabel()
	CMPQ(counter, I32(step))
	JL(done)
	Label(string(again))
	body()
	SUBQ(I32(step), counter)
	CMPQ(counter, I32(step))
	JGE(again)
	Label(string(done))
}
