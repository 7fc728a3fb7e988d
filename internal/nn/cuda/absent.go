//go:build !cuda || !linux

package cuda

import (
	"errors"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// Open reports that this build cannot use a GPU.
func Open() (nn.Device, error) {
	return nil, errors.New(`this build has no GPU support; build it on Linux with "go build -tags cuda ./cmd/telltale"`)
}
