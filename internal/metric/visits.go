package metric

// The metrics that several experiments on traces share: what was left out, and the estimate of the lowest error.
var (
	Filtered Set
	Bound    Set
)

// What was left out.
var (
	TrainingTraces    = count("training_traces", "Left out: the model was trained on them", &Filtered)
	ExactCopies       = count("exact_copies", "Left out: exact copies", &Filtered)
	RepeatedSequences = count("repeated_sequences", "Repeats of an earlier direction sequence", &Filtered)
)

// The estimate of the lowest error.
var (
	NeighborError = share("nearest_neighbor_error", "Error of the nearest-neighbor rule", &Bound)
	LowestError   = share("lowest_error", "Lowest error of any classifier on what the attacker sees", &Bound)
)
