package cpu

// A layout is how runs lie one after another in a strip, so that one product serves them all.
type layout struct {
	tileRows int
	gap      int // the tiles that a run reads beyond its own
	strip    int // the tiles that stay in cache, and a multiple of the rows that any kernel takes at once
}

// tilesOf returns how many tiles of inputs a run reads.
func (l layout) tilesOf(r run) int { return (r.rows+l.tileRows-1)/l.tileRows + l.gap }

// eachStrip visits a part's live rows, a few runs at a time, with the number of tiles that they read.
func (l layout) eachStrip(w *worker, after *stage, p *part, visit func(runs []run, tiles int)) {
	w.runs = w.runs[:0]
	used := 0
	after.eachRun(p.from, p.to, after.Output.Length, func(rest run) {
		for rest.rows > 0 {
			r := rest
			r.rows = min(rest.rows, (l.strip-used)*l.tileRows)
			rest = run{r.input, r.position + r.rows, rest.rows - r.rows, r.start + r.rows*after.width}
			if w.runs, used = append(w.runs, r), used+l.tilesOf(r); used >= l.strip {
				visit(w.runs, used)
				w.runs, used = w.runs[:0], 0
			}
		}
	})
	if used > 0 {
		visit(w.runs, used)
	}
}
