package hint

// Hints about a sanitized copy.
type (
	// OtherTimeStep says that the time step does not fit the length of a session.
	OtherTimeStep struct{}
	// NewKey says that a key file should be made anew.
	NewKey struct{}
	// NoLimit says that only a copy without a limit on the link rate has what is wanted.
	NoLimit struct{}
	// DefaultLimit advises to leave out the limit on the link rate, which masks the copy.
	DefaultLimit struct{}
	// UncheckedLimit says that a log on which no limit can be checked is still masked if none is given.
	UncheckedLimit struct{}
	// WorkableLimit advises a limit on the link rate that is known to be met.
	WorkableLimit struct{ Limit float64 }
	// SanitizeUnder advises to write a copy, under a limit that is known to be met. Zero stands for the default.
	SanitizeUnder struct{ Limit float64 }
	// NameHosts advises to write shared domains in clear.
	NameHosts struct{}
)
