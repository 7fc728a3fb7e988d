package trino_test

import (
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog/trino"
)

func ExampleOpen() {
	// A Table is a hostlog.Source, like a file. Nothing is sent until its sessions are asked for.
	_, err := trino.Open("trino://analyst@warehouse.example:8443/hive/dns/queries", trino.Options{Users: 5000, Seed: 1})
	fmt.Println(err)

	_, err = trino.Open("trino://analyst:hunter2@warehouse.example:8443/hive/dns/queries", trino.Options{})
	fmt.Println(err)
	// Output:
	// <nil>
	// an address may hold no password, token or other option; set TELLTALE_TRINO_PASSWORD or TELLTALE_TRINO_TOKEN
}
