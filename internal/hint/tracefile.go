package hint

import "time"

// Hints in reading and writing traces.
type (
	// OtherTraceFormat says that naming a format may help.
	OtherTraceFormat struct{}
	// AnyTraceFormat says that the format that was named may be wrong.
	AnyTraceFormat struct{}
	// ClientAddress asks which end of a capture is the client.
	ClientAddress struct{}
	// FolderOrName asks which of the two is the site.
	FolderOrName struct{}
	// LabelPattern asks for a pattern that names the site. If one seems to fit, it would make File a visit to Site.
	// Confirm, if set, is the labeling with which the sites would be taken as they are.
	LabelPattern struct{ Pattern, File, Site, Confirm string }
	// OneEnding asks to read only one kind of file, such as those with this ending.
	OneEnding struct{ Ending string }
	// ConvertAgain says that a converted dataset has its labels from a wrong guess.
	ConvertAgain struct{}
	// OpenWorld asks whether a label is that of the unmonitored traces.
	OpenWorld struct{ Label int }
	// UnmonitoredFile says that some sites may be an open world.
	UnmonitoredFile struct{}
	// ListLabels says that the label given as unmonitored is none of the dataset's.
	ListLabels struct{}
	// CompareSides says that the exit and the entry can be compared.
	CompareSides struct{}
	// CutTraces asks for shorter traces. At would do, unless it is 0.
	CutTraces struct{ At time.Duration }
	// AuditDataset is the step after a look at a dataset.
	AuditDataset struct{}
)
