package format

import "github.com/telltale-privacy/telltale/hostlog/internal/schema"

// AdGuard is AdGuard Home's query log.
var AdGuard = Text("adguard", openAdGuard)

// openAdGuard opens AdGuard Home's querylog.json, which is JSON lines. The id that a client chose for itself comes
// before its address, because it outlives a change of address.
func openAdGuard(h *Head, o *Options) (Layout, error) {
	return openKnownJSON(h, o, []string{"T", "QH", "IP"},
		knownKeys{schema.Time: {"T"}, schema.User: {"CID"}, schema.Client: {"IP"}, schema.Host: {"QH"}})
}
