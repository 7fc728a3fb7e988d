package hint

// Hints of the audits and simulations of host logs.
type (
	// ShareTotals advises to share a summary of the log in its place.
	ShareTotals struct{}
	// AuditLog advises to audit the log as it is.
	AuditLog struct{}
	// VaryFactors advises to run a simulation's other settings.
	VaryFactors struct{}
	// SmallerCrowd says that draws of fewer users may fit the log.
	SmallerCrowd struct{}
	// ShorterSession says that shorter periods may give two in a row.
	ShorterSession struct{}
	// LongerSession says that longer periods may give two in a row, or more users in one.
	LongerSession struct{}
	// ShorterGap says that a shorter idle gap may give more sessions.
	ShorterGap struct{}
	// FinishedSpan says to read only a time that is over.
	FinishedSpan struct{}
)
