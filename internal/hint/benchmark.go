package hint

// The hints of the benchmark of attacks and defenses.
type (
	// RunAgain says that the same run goes on where this one stopped.
	RunAgain struct{}
	// AllAttacks is advice where only some attacks were tried.
	AllAttacks struct{}
	// AdaptiveAttack is advice where no attack could adapt to a defense.
	AdaptiveAttack struct{}
	// WithNetworks says that the networks can be let in again.
	WithNetworks struct{}
	// GiveOriginals says that defended traces are best judged beside their originals.
	GiveOriginals struct{}
	// LinkModel is advice where costs leave out what the network does.
	LinkModel struct{}
)
