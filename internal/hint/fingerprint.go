package hint

// The hints of the experiments on traces.
type (
	// NoLabeledTrace says that every trace was read as unmonitored.
	NoLabeledTrace struct{}
	// SomeTracesUntimed says to remove the traces without times, or to ignore all times.
	SomeTracesUntimed struct{}
	// ModelKnowsTraces says to give other traces, another model, or an attack without one.
	ModelKnowsTraces struct{}
	// RepeatedSequences says that each direction sequence can be scored once.
	RepeatedSequences struct{}
	// OtherAttack says to choose another attack.
	OtherAttack struct{}
	// CutAlike says to cut all traces at one time.
	CutAlike struct{}
	// CountTraces says to count a number of traces, and no length of time.
	CountTraces struct{}
	// CountLess says to count fewer traces.
	CountLess struct{}
	// SeeSiteNames says to look at how the traces name their sites.
	SeeSiteNames struct{}
	// MonitorFewer says to monitor the most visited sites only.
	MonitorFewer struct{}
	// OpenTheWorld says to monitor only some of the sites.
	OpenTheWorld struct{}
	// AuditOneSite says that the online audit can set one site against all others.
	AuditOneSite struct{}
	// SameSides says to check that the exit's and the entry's traces are not the same ones.
	SameSides struct{}
	// TryOtherTraces is advice where the model knew nearly all traces.
	TryOtherTraces struct{}
	// TryFewerShots is advice where no site has enough traces.
	TryFewerShots struct{}
	// TryOpenWorld is advice after an attack succeeded in a closed world.
	TryOpenWorld struct{}
	// TryDefenses is advice where an attack succeeds.
	TryDefenses struct{}
	// TryStrongerAttacks is advice where an attack fails.
	TryStrongerAttacks struct{}
)
