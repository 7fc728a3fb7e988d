package tracefile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/telltale-privacy/telltale/trace/tracefile"
)

func ExampleRead() {
	dataset, err := tracefile.Read(context.Background(), []string{"testdata/samples/wang-site-folders"}, tracefile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	first := dataset.Traces[0]
	fmt.Println(len(dataset.Traces), "traces; the first is of", first.Site)
	// Output: 6 traces; the first is of news.example
}
