package hint

// Hints of the audits and simulations of host logs.
type (
	// ShareTotals advises to share a summary of the log in its place.
	ShareTotals struct{}
)
