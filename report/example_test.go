package report_test

import (
	"log"
	"os"

	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
)

func ExampleTerminal() {
	r := &result.Result{
		Finding: "Most returning users can be followed.",
		Metrics: []result.Metric{
			{Name: "link_rate", Label: "Users linked", Unit: result.Rate, Estimate: result.Proportion(1500, 2000)},
			{Name: "mistakes", Label: "Wrong links", Unit: result.Rate, Estimate: result.Proportion(1, 10000)},
		},
	}
	r.AddCount("requests", "Requests", 1234567)
	if err := report.Terminal(os.Stdout, r, report.Screen{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Most returning users can be followed.
	//
	//                              95% interval       n
	//   Users linked      75.0%  73.1% to 76.8%   2,000
	//   Wrong links       <0.1%   <0.1% to 0.1%  10,000
	//   Requests      1,234,567
}
