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
	// TryDefenses is advice where an attack succeeds.
	TryDefenses struct{}
	// TryStrongerAttacks is advice where an attack fails.
	TryStrongerAttacks struct{}
)
