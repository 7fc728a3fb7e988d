package traces

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

// An embeddingsFlag is the path of vectors from somebody else's model, or empty.
type embeddingsFlag string

// register must come after the model's flags.
func (e *embeddingsFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(e), "embeddings", "", "in place of a model, use the vectors in this .npy `FILE`, a row for each trace")
	command.Exclusive(cmd, "embeddings", "model")
}

func (e embeddingsFlag) read(ctx context.Context) (fingerprint.Model, error) {
	vectors, err := readOne(ctx, string(e), func(file *input.File) ([][]float32, error) { return npy.ReadMatrix(file) })
	m := fingerprint.Given(vectors)
	m.Name = string(e)
	return m, err
}

func (e embeddingsFlag) record(r *result.Result) {
	if e != "" {
		r.Set("embeddings", string(e))
	}
}
