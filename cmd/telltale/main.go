// Telltale measures what encrypted traffic and "anonymized" logs still give away, and what a remedy buys.
//
// Run "telltale demo" to see it work, and "telltale --help" for its commands.
package main

import (
	"os"

	"github.com/telltale-privacy/telltale/internal/cli"
)

func main() { os.Exit(cli.Main()) }
