package forest

import "golang.org/x/sys/cpu"

func bounds(low, high *ranks, rows []ranks, items []item) {
	if cpu.X86.HasAVX2 {
		boundsAVX2(low, high, rows, items)
	} else {
		boundsGo(low, high, rows, items)
	}
}

func purest(best *splits, rows []ranks, items []item, runs []run, limits []ranks) {
	if cpu.X86.HasAVX2 {
		purestAVX2(best, rows, items, runs, limits)
	} else {
		purestGo(best, rows, items, runs, limits)
	}
}
