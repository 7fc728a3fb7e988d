package metric

// The metrics of inspecting a dataset of traces, and of converting one.
var (
	TracesInspect Set
	TracesConvert Set
)

// What a dataset holds.
var (
	DatasetTraces      = count("traces", "Traces", &TracesInspect, &TracesConvert)
	DatasetSites       = count("sites", "Sites", &TracesInspect)
	DatasetUnmonitored = count("unmonitored", "Unmonitored traces", &TracesInspect)
	DatasetCells       = count("cells", "Cells", &TracesInspect)
	DatasetOutgoing    = count("outgoing", "Outgoing cells", &TracesInspect)
	DatasetRepeated    = count("repeated", "Traces that share their directions with another", &TracesInspect)
	DatasetStubs       = count("stubs", "Stubs", &TracesInspect)
	DatasetUntimed     = count("untimed", "Traces without times", &TracesInspect)
	DatasetSized       = count("sized", "Traces with packet sizes", &TracesInspect)
	DatasetPadded      = count("padded", "Traces with cells marked as padding", &TracesInspect)
)
