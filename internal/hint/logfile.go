package hint

// Choices in reading a log.
type (
	// LogColumn is to name the column of a role: "time", "user" or "host".
	LogColumn struct{ Role string }
	// LogColumnNumbers is to name all three columns, by their numbers if need be.
	LogColumnNumbers struct{}
	// LogFormat is to name a file's format, or to describe its lines.
	LogFormat struct{}
	// LinePattern is to correct the description of the lines.
	LinePattern struct{}
	// UserPerFile is to take each file for one user.
	UserPerFile struct{}
	// UserColumnOrFile is to name the user's column, or else to take each file for one user.
	UserColumnOrFile struct{}
	// KeptColumn is to ask for another further column.
	KeptColumn struct{}
	// TimeFormat is to spell out how times are written.
	TimeFormat struct{}
	// DateOrder is to say whether the day or the month comes first.
	DateOrder struct{}
	// LastDay is to say when a log without years ends.
	LastDay struct{}
	// LogZone is to name the zone of times that name none.
	LogZone struct{}
	// TimeRange is to correct the range of time that is read.
	TimeRange struct{}
)

// Next steps after a log was described.
type (
	// AuditThisLog is to audit it.
	AuditThisLog struct{}
	// HourlySessions is to audit a log of one day in shorter sessions.
	HourlySessions struct{}
)

// Choices in reading a table on a cluster.
type (
	// ClusterLogin is to give a password or a token.
	ClusterLogin struct{}
	// ClusterAuthority is to name the certificates to trust.
	ClusterAuthority struct{}
	// ClusterReadLess is to read fewer users or days.
	ClusterReadLess struct{}
	// ClusterCompleteTime is to stop at a time for which no more rows arrive.
	ClusterCompleteTime struct{}
)
