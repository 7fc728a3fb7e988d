//go:build !amd64

package vec

func dot(a, b []float32) float32 { return dotGo(a, b) }

func addScaled(sum []float32, factor float32, v []float32) { addScaledGo(sum, factor, v) }

func firstAbove(v []float32, bar float32) int { return firstAboveGo(v, bar) }
