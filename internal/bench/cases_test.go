package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

func TestEveryFormatAndSimulationHasACase(t *testing.T) {
	var wanted []string
	for _, format := range tracefile.Formats() {
		wanted = append(wanted, "read/traces-"+format)
	}
	for _, format := range logfile.Formats() {
		wanted = append(wanted, "read/logs-"+format)
	}
	for _, factor := range linkage.Factors() {
		wanted = append(wanted, "simulate/"+string(factor))
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(cases(), func(c benchCase) bool { return c.name == name }) {
			t.Errorf("there is no case %s", name)
		}
	}
}

func TestEveryCommandGrows(t *testing.T) {
	var b bench
	for _, c := range commandCases() {
		if !b.has(c, usualSize) || !b.has(c, widerSize) && !b.has(c, longerSize) || strings.Contains(c.command, "--html") {
			t.Errorf("the growth of %s cannot be measured", c.name)
		}
	}
}
