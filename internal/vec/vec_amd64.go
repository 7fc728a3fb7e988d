package vec

import "golang.org/x/sys/cpu"

// inAssembly returns how many of n values the assembly takes.
func inAssembly(n int) int {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return n &^ 7
	}
	return 0
}

func dot(a, b []float32) (sum float32) {
	whole := inAssembly(len(a))
	if whole > 0 {
		sum = dotAVX2(a[:whole], b)
	}
	if whole < len(a) {
		sum += dotGo(a[whole:], b[whole:])
	}
	return sum
}

func addScaled(sum []float32, factor float32, v []float32) {
	whole := inAssembly(len(sum))
	if whole > 0 {
		addScaledAVX2(sum[:whole], factor, v)
	}
	addScaledGo(sum[whole:], factor, v[whole:])
}

func firstAbove(v []float32, bar float32) (i int) {
	if whole := inAssembly(len(v)); whole > 0 {
		i = firstAboveAVX2(v[:whole], bar)
	}
	return i + firstAboveGo(v[i:], bar)
}
