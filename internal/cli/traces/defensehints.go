package traces

import (
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
)

func init() { command.Say[hint.SlowLink]("give a faster link with --packets-per-second") }
