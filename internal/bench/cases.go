package main

import "github.com/telltale-privacy/telltale/internal/madeup"

// A benchCase is one command to time.
type benchCase struct {
	name string
	// input is the kind of file that the command reads, as in inputs.go, or "" for none.
	input string
	// In command, IN stands for the input, SOCKET for a relay that sends it, and OUT for an empty folder.
	command string
	// items names the metric that counts the work done, if that is not the traces or requests of the input.
	items string
	env   string
}

func cases() []benchCase {
	const (
		traces, training, log = "traces.wang.tar.zst", "training.npz", "log.csv"
		train                 = "traces train IN --passes 4000 --out OUT/model --json"
	)
	all := []benchCase{
		{name: "start/help", command: "--help"},
		{name: "start/demo", command: "demo --out OUT/demo"},

		{name: "traces/convert-npz", input: traces, command: "traces convert IN --out OUT/traces.npz"},
		{name: "traces/convert-text", input: traces, command: "traces convert IN --out OUT/traces"},
		{name: "traces/embed", input: traces, command: "traces embed IN --out OUT/vectors.npy"},
		{name: "traces/embed-direction", input: traces, command: "traces embed IN --view direction --out OUT/vectors.npy"},
		{name: "traces/train", input: training, command: train, items: "passes"},
		{name: "traces/train-paper", input: training, command: train + " --recipe paper --view direction", items: "passes"},
		{name: "traces/audit", input: traces, command: "traces audit IN"},
		{name: "traces/fewshot", input: traces, command: "traces fewshot IN --shots 1,5"},
		{name: "traces/transfer", input: traces, command: "traces transfer --exit IN --entry IN"},
		{name: "defend/front", input: traces, command: "traces defend IN --defense front --no-tuning"},
		{name: "defend/tamaraw", input: traces, command: "traces defend IN --defense tamaraw --no-tuning"},
		{name: "defend/regulator", input: traces, command: "traces defend IN --defense regulator --no-tuning"},
		{name: "defend/front-tuned", input: traces, command: "traces defend IN --defense front --out OUT/defended.npz"},
		{name: "monitor", input: "circuits.gwf", command: "monitor --exit SOCKET --monitored all --json", items: "traces"},

		{name: "logs/audit", input: log, command: "logs audit IN"},
		{name: "logs/audit-paper", input: log, command: "logs audit IN --linker paper"},
		{name: "logs/audit-learning", input: log, command: "logs audit IN --learning"},
		{name: "logs/sanitize", input: log, command: "logs sanitize IN --out OUT/safer.csv"},

		// The audits above print to the terminal. These add each other form of report.
		{name: "report/traces-json", input: traces, command: "traces audit IN --json"},
		{name: "report/traces-html", input: traces, command: "traces audit IN --html OUT/report.html"},
		{name: "report/traces-figures", input: traces, command: "traces audit IN --figures OUT/figures"},
		{name: "report/logs-json", input: log, command: "logs audit IN --json"},
		{name: "report/logs-html", input: log, command: "logs audit IN --html OUT/report.html"},
		{name: "report/logs-figures", input: log, command: "logs audit IN --figures OUT/figures"},
	}
	for _, setting := range []string{"duration", "users", "offset", "training", "proxies", "keep-top", "skip-top"} {
		all = append(all, benchCase{name: "simulate/" + setting, input: log, command: "logs simulate IN --vary " + setting})
	}
	for _, format := range append(madeup.TraceFormats(), "wang.zip", "wang.tar.gz", "wang.tar.zst") {
		all = append(all, benchCase{name: "read/traces-" + format, input: "traces." + format, command: inspect("traces." + format)})
	}
	for _, format := range append(madeup.LogFormats(), "csv.gz", "csv.zst") {
		all = append(all, benchCase{name: "read/logs-" + format, input: "log." + format, command: inspect("log." + format)})
	}
	return all
}
