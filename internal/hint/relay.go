package hint

// The hints of the monitor and the lab.
type (
	// WaitForRelay says that the monitor can wait longer for a socket.
	WaitForRelay struct{}
	// UseLab says that the lab makes the events that a stock relay does not.
	UseLab struct{}
	// AttachMonitor says to listen to the lab's sockets while it runs.
	AttachMonitor struct{}
	// MoreVisits says to visit each site more often.
	MoreVisits struct{}
	// WithoutBrowser says that the lab can load pages without Chromium.
	WithoutBrowser struct{}
)
