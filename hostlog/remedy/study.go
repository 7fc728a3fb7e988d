package remedy

import "github.com/telltale-privacy/telltale/hostlog"

// A Subject is a log to try remedies on. Use [Remedy.Apply].
type Subject struct {
	log      *hostlog.Log
	sessions *hostlog.Sessions
}

// Study returns log as a subject.
func Study(log *hostlog.Log) Subject { return Subject{log: log} }

// Apply applies a valid remedy.
func (s Subject) Apply(r Remedy, cut hostlog.Cut, seed uint64) Subject {
	s.sessions, _ = r.Apply(s.log, cut, seed)
	return s
}

// Sessions returns what Apply left.
func (s Subject) Sessions() *hostlog.Sessions { return s.sessions }
