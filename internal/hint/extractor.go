package hint

// The hints of training and running an extractor.
type (
	// UseProcessor says to do without the GPU.
	UseProcessor struct{}
	// UseDirections says to choose the view that needs no times.
	UseDirections struct{}
	// MakeModel says how to get a model file.
	MakeModel struct{}
	// JudgeModel is advice after a training.
	JudgeModel struct{}
)
