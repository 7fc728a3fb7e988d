package lab_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/telltale-privacy/telltale/trace/lab"
)

// This needs tor on PATH, and takes about half a minute.
func ExampleRun() {
	recording, err := lab.Run(context.Background(), lab.Config{
		Sites:  append(lab.GeneratedSites(3), lab.Site{Name: "blog", Dir: "public"}),
		Visits: 4,
		Delay:  10 * time.Millisecond,
	})
	if err != nil {
		log.Fatal(err)
	}
	for i, exit := range recording.Exit.Traces {
		entry := recording.Entry.Traces[i]
		fmt.Println(exit.Name, "took", exit.Duration(), "at the exit and", entry.Duration(), "at the entry")
	}
}

func ExampleConfig_Check() {
	config := lab.Config{Sites: append(lab.GeneratedSites(2), lab.Site{Name: "site02", Dir: "public"}), Visits: 10}
	fmt.Println(config.Check())
	// Output: two sites are named site02; give each its own name
}
