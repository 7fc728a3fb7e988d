#include "textflag.h"

// MARK shifts into AX a bit for each of 16 bytes of the block, which is set at a delimiter.
#define MARK(offset) \
	MOVOU    offset(SI)(CX*1), X2 \
	MOVO     X2, X3 \
	PCMPEQB  X0, X2 \
	PCMPEQB  X1, X3 \
	POR      X3, X2 \
	PMOVMSKB X2, BX \
	SHLQ     $16, AX \
	ORQ      BX, AX

// SPREAD fills a register with the byte in AX.
#define SPREAD(register) \
	IMUL3L $0x01010101, AX, AX \
	MOVQ   AX, register \
	PSHUFD $0, register, register

// func findDelimitersSSE2(found []uint32, text string, separator byte) int
TEXT ·findDelimitersSSE2(SB), NOSPLIT, $0-56
	MOVQ    found_base+0(FP), DI
	MOVQ    text_base+24(FP), SI
	MOVQ    text_len+32(FP), R8
	MOVBLZX separator+40(FP), AX
	SPREAD(X0)
	MOVL    $'\n', AX
	SPREAD(X1)
	XORL    DX, DX   // how many were found
	MOVQ    $-64, CX // where the block starts

block:
	ADDQ $64, CX
	CMPQ CX, R8
	JGE  done
	XORL AX, AX
	MARK(48)
	MARK(32)
	MARK(16)
	MARK(0)
	JZ   block

delimiter:
	TZCNTQ AX, BX // runs as BSF on old processors, with the same result
	ADDL   CX, BX
	MOVL   BX, (DI)(DX*4)
	INCQ   DX
	LEAQ   -1(AX), BX
	ANDQ   BX, AX
	JNZ    delimiter
	JMP    block

done:
	MOVQ DX, ret+48(FP)
	RET
