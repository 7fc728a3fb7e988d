// Release builds Telltale's release archives and their checksums. Run it in the root of the repository:
//
//	go run ./internal/release -version v1.0.0
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/telltale-privacy/telltale/internal/output"
)

const (
	program    = "./cmd/telltale"
	versionVar = "github.com/telltale-privacy/telltale/internal/cli.release"
)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the release's version (default: what git describe says)")
	out := flag.String("out", "dist", "a new folder for the archives")
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "what to build for")
	flag.Parse()
	if err := release(*version, *out, strings.Split(*targets, ",")); err != nil {
		log.Fatal("release: ", err)
	}
	log.Println("the archives and SHA256SUMS are in", *out)
}

func release(version, out string, targets []string) error {
	if version == "" {
		described, err := exec.Command("git", "describe", "--tags", "--always", "--dirty").Output()
		if err != nil {
			return fmt.Errorf("git cannot name this version (%w); give one with -version", err)
		}
		version = strings.TrimSpace(string(described))
	}
	if !regexp.MustCompile(`^[\w.+-]+$`).MatchString(version) {
		return fmt.Errorf("%q cannot be part of a file name; give a version such as v1.0.0", version)
	}
	return output.Folder(out, func(dir string) error {
		var sums strings.Builder
		for _, target := range targets {
			log.Println("building", target)
			system, processor, _ := strings.Cut(target, "/")
			name, archive, err := pack(version, system, processor)
			if err != nil {
				return fmt.Errorf("%s: %w", target, err)
			}
			if err := os.WriteFile(filepath.Join(dir, name), archive, 0o644); err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		}
		return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), []byte(sums.String()), 0o644)
	})
}

// pack builds the program for one platform, and returns an archive of it with its manual and licenses.
func pack(version, system, processor string) (name string, archive []byte, err error) {
	stage, err := os.MkdirTemp("", "telltale-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name = fmt.Sprintf("telltale_%s_%s_%s", version, system, processor)
	root := filepath.Join(stage, name)
	goTool := func(args ...string) (string, error) {
		cmd := exec.Command("go", args...)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		return string(out), err
	}
	if _, err := goTool("build", "-trimpath", "-ldflags=-s -w -X "+versionVar+"="+version, "-o", root+"/", program); err != nil {
		return "", nil, err
	}
	modules, err := goTool("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", program)
	if err != nil {
		return "", nil, err
	}
	goroot, err := goTool("env", "GOROOT")
	if err != nil {
		return "", nil, err
	}
	if err := errors.Join(copyManual(root), copyLicenses(filepath.Join(root, "licenses"), modules+"go "+goroot)); err != nil {
		return "", nil, err
	}
	if system == "windows" {
		archive, err = zipFolder(stage)
		return name + ".zip", archive, err
	}
	archive, err = tarFolder(stage)
	return name + ".tar.gz", archive, err
}

func copyManual(root string) error {
	for _, name := range []string{"README.md", "CHANGELOG.md", "LICENSE"} {
		if err := copyFile(name, root); err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(root, "docs"), os.DirFS("docs"))
}

// copyLicenses copies the notices that must travel with compiled code. Each line of modules is a name and its folder.
func copyLicenses(dir, modules string) error {
	isNotice := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)
	for line := range strings.Lines(modules) {
		module, source, ok := strings.Cut(strings.TrimSpace(line), " ")
		if !ok {
			continue
		}
		entries, err := os.ReadDir(source)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.IsDir() || !isNotice.MatchString(entry.Name()) {
				continue
			}
			if err := copyFile(filepath.Join(source, entry.Name()), filepath.Join(dir, module)); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyFile(path, dir string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, filepath.Base(path)), content, 0o644)
}
