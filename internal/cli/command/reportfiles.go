package command

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
)

// checkFiles finds out, before the work, whether its inputs are there and its reports can be written.
func (f *reportFlags) checkFiles(j *Job) error {
	if err := cmp.Or(j.checkOutputsDiffer(), j.checkInputsExist()); err != nil {
		return err
	}
	if j.Cmd.Flags().Changed("html") {
		if err := j.CheckFile(f.html); err != nil {
			return err
		}
	}
	if j.Cmd.Flags().Changed("figures") {
		return output.CheckReusableFolder(f.figures, j.Inputs()...)
	}
	return nil
}

func (f *reportFlags) writeFiles(j *Job, r *result.Result) error {
	if err := j.checkOutputsDiffer(); err != nil { // a file system that ignores letter case shows it only now
		return err
	}
	var errs []error
	if f.html != "" {
		errs = append(errs, writeHTML(j, f.html, r))
	}
	if f.figures != "" {
		errs = append(errs, writeFigures(j, f.figures, r))
	}
	return errors.Join(errs...)
}

func writeHTML(j *Job, path string, r *result.Result) error {
	return output.File(path, func(w io.Writer) error { return report.HTML(w, r, j.Version()) })
}

// isFigureFile reports whether writeFigures can be known beforehand to write path. It refuses other clashes itself.
func isFigureFile(dir, path string) bool {
	name := filepath.Base(path)
	stem := strings.TrimSuffix(strings.TrimSuffix(name, ".csv"), ".tex")
	return stem != name && (stem == "metrics" || strings.HasPrefix(stem, "table_")) && output.Same(path, filepath.Join(dir, name))
}

// writeFigures saves each figure as SVG, PDF and CSV, and each table and the metrics as CSV and LaTeX.
func writeFigures(j *Job, dir string, r *result.Result) error {
	files := map[string]func(io.Writer) error{}
	for _, figure := range r.Figures {
		files[figure.Name+".svg"] = func(w io.Writer) error { return report.SVG(w, figure) }
		files[figure.Name+".pdf"] = func(w io.Writer) error { return report.PDF(w, figure) }
		files[figure.Name+".csv"] = func(w io.Writer) error { return report.CSV(w, figure.NamedTable()) }
	}
	var main []string
	for _, table := range r.Tables {
		if !table.Detail {
			main = append(main, "table_"+table.Name+".tex")
		}
		files["table_"+table.Name+".csv"] = func(w io.Writer) error { return report.CSV(w, table) }
		files["table_"+table.Name+".tex"] = func(w io.Writer) error { return report.LaTeX(w, table) }
	}
	files["metrics.csv"] = func(w io.Writer) error { return report.CSV(w, r.MetricsTable()) }
	files["metrics.tex"] = func(w io.Writer) error { return report.MetricsLaTeX(w, r) }
	if err := output.Files(dir, files, j.Inputs()...); err != nil {
		return err
	}
	if j.meter.width > 0 { // only a person needs telling
		j.Notef("wrote %d files to %s, among them %s", len(files), dir, strings.Join(append(main, "metrics.tex"), ", "))
	}
	return nil
}
