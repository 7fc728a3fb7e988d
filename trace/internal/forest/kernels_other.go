//go:build !amd64

package forest

var bounds, purest = boundsGo, purestGo
