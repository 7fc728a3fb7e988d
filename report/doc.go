// Package report renders a [result.Result]: for the terminal, as JSON, as one HTML page, and as figures
// and tables for a paper. Names in a result may come from untrusted files, and stay text in every form.
package report
