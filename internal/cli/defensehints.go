package cli

import "github.com/telltale-privacy/telltale/internal/hint"

func init() { say[hint.SlowLink]("give a faster link with --packets-per-second") }
