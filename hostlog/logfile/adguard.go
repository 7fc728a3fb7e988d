package logfile

import "github.com/telltale-privacy/telltale/hostlog/internal/schema"

// openAdGuard opens AdGuard Home's querylog.json, which is JSON lines. The id that a client chose for itself comes
// before its address, because it outlives a change of address.
func openAdGuard(h *head, options *Options) (layout, error) {
	p := &jsonParser{keys: []jsonKey{{"T", schema.Time}, {"QH", schema.Host}, {"CID", schema.User}, {"IP", schema.Client}}}
	return openJSONWith(h, options, p, "T", "QH", "IP")
}
