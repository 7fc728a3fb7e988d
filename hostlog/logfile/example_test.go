package logfile_test

import (
	"context"
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
)

func ExampleOpen() {
	files := logfile.Open([]string{"testdata/samples/clean/squid-native.log"}, logfile.Options{})
	r, err := hostlog.Inspect(context.Background(), files, hostlog.InspectOptions{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(r.Finding)
	// Output: The log holds 7 requests by 3 users for 4 hosts, on 2 days between 2024-03-04 and 2024-03-05.
}
