package metric

// TracesTrain is what training a model reports, and TracesEmbed what writing its vectors does.
var (
	TracesTrain Set
	TracesEmbed Set
)

// The size and speed of a training.
var (
	TrainedTraces   = count("traces", "Traces trained on", &TracesTrain)
	TrainedSites    = count("sites", "Sites", &TracesTrain)
	Passes          = count("passes", "Passes (traces sent forward and back)", &TracesTrain)
	PassesResumed   = count("passes_resumed", "Passes done before the checkpoint", &TracesTrain)
	PassesPerSecond = number("passes_per_second", "Passes a second", &TracesTrain)
)

// The shape of a file of vectors.
var (
	EmbeddedTraces = count("traces", "Traces", &TracesEmbed)
	Dimensions     = count("dimensions", "Values in a vector", &TracesEmbed)
)
