// Command delimiters writes the assembly of package logfile. Its plain Go twin, findDelimitersGo there, says what it does.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorBytes = 16
	blockBytes  = 64 // one for each bit of a register
)

func main() {
	TEXT("findDelimitersSSE2", NOSPLIT, "func(found []uint32, text string, separator byte) int")
	Doc("findDelimitersSSE2 is findDelimitersGo for whole blocks of 64 bytes. Every amd64 processor has SSE2.")
	Pragma("noescape")
	found := Load(Param("found").Base(), GP64())
	text, length := Load(Param("text").Base(), GP64()), Load(Param("text").Len(), GP64())
	lineEnd := GP32()
	MOVL(U32('\n'), lineEnd)
	separators, lineEnds := spread(Load(Param("separator"), GP32())), spread(lineEnd)
	count, start := GP64(), GP64()
	XORQ(count, count)
	MOVQ(I32(-blockBytes), start)

	Label("block")
	ADDQ(Imm(blockBytes), start)
	CMPQ(start, length)
	JGE(LabelRef("done"))
	marks := markBlock(Mem{Base: text, Index: start, Scale: 1}, separators, lineEnds)
	JZ(LabelRef("block"))

	Label("delimiter")
	position, lower := GP64(), GP64()
	TZCNTQ(marks, position) // runs as BSF on old processors, with the same result
	ADDQ(start, position)
	MOVL(position.As32(), Mem{Base: found, Index: count, Scale: 4})
	INCQ(count)
	LEAQ(Mem{Base: marks, Disp: -1}, lower)
	ANDQ(lower, marks)
	JNZ(LabelRef("delimiter"))
	JMP(LabelRef("block"))

	Label("done")
	Store(count, ReturnIndex(0))
	RET()
	Generate()
}

// spread returns a vector with the given byte in every place.
func spread(value reg.Register) reg.Register {
	vector := XMM()
	IMUL3L(U32(0x01010101), value, value)
	MOVD(value, vector)
	PSHUFD(Imm(0), vector, vector)
	return vector
}

// markBlock returns a bit for each byte of a block, set where it equals a's or b's. The zero flag says that none does.
func markBlock(block Mem, a, b reg.Register) reg.Register {
	marks := GP64()
	XORQ(marks, marks)
	for offset := blockBytes - vectorBytes; offset >= 0; offset -= vectorBytes {
		isA, isB, bits := XMM(), XMM(), GP64()
		MOVOU(block.Offset(offset), isA)
		MOVO(isA, isB)
		PCMPEQB(a, isA)
		PCMPEQB(b, isB)
		POR(isB, isA)
		PMOVMSKB(isA, bits.As32())
		SHLQ(Imm(vectorBytes), marks)
		ORQ(bits, marks)
	}
	return marks
}
