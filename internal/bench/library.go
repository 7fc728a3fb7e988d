package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// library runs the Go benchmarks, each in a process of its own so that its peak memory shows.
// That includes the input which the benchmark generates.
func (b *bench) library(ctx context.Context, scratch string) error {
	list, err := measure(exec.CommandContext(ctx, "go", "list", "-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}", "./..."))
	if err != nil {
		return err
	}
	for dir := range strings.Lines(string(list.stdout)) {
		if dir = strings.TrimSpace(dir); b.selected.MatchString("library/" + filepath.Base(dir)) {
			if err := benchPackage(ctx, dir, filepath.Join(scratch, "package.test.exe")); err != nil {
				return fmt.Errorf("%s: %w", dir, err)
			}
		}
	}
	return nil
}

func benchPackage(ctx context.Context, dir, program string) error {
	if err := goTool(ctx, "test", "-c", "-o", program, dir); err != nil {
		return err
	}
	run := func(args ...string) (measurement, error) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir = dir
		return measure(cmd)
	}
	names, err := run("-test.list=^Benchmark")
	if err != nil {
		return err
	}
	for name := range strings.FieldsSeq(string(names.stdout)) {
		m, err := run("-test.run=^$", "-test.bench=^"+name+"$", "-test.benchmem")
		if err != nil {
			return err
		}
		fmt.Printf("\nlibrary/%s %s: peak %d MiB\n", filepath.Base(dir), name, m.peak>>20)
		for _, line := range regexp.MustCompile(`(?m)^Benchmark.*`).FindAll(m.stdout, -1) {
			fmt.Printf("  %s\n", line)
		}
	}
	return nil
}
