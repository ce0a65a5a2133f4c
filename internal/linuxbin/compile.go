package linuxbin

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rs/zerolog"
)

// compile builds the program in a temporary copy of its source.
func (p Program) compile(ctx context.Context, goarch string) ([]byte, error) {
	goCommand, err := exec.LookPath("go")
	if err != nil {
		return nil, fmt.Errorf("this build of Flagrant compiles its %s program with Go, which is not on PATH; "+
			"install Go (https://go.dev/dl) or use a release archive, which does not need it", p.Name)
	}
	zerolog.Ctx(ctx).Info().Msgf("compiling the %s program for linux/%s; this happens once", p.Name, goarch)
	dir, err := os.MkdirTemp("", "flagrant-compile-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for _, f := range p.inputs() {
		path := filepath.Join(dir, filepath.FromSlash(f.path))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.data, 0o644)); err != nil {
			return nil, err
		}
	}
	binary := filepath.Join(dir, "binary")
	cmd := exec.CommandContext(ctx, goCommand,
		"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, p.Main)
	cmd.Dir = dir
	// No value is empty, because an empty one would let `go env -w` settings through.
	// Go's own temporary files go under dir, so that an interrupted build leaves none.
	// Go downloads a module that its cache lacks, and checks it against the embedded go.sum.
	cmd.Env = append(cmd.Environ(), "GOOS=linux", "GOARCH="+goarch, "GOAMD64=v1", "GOARM64=v8.0", "CGO_ENABLED=0",
		"GO111MODULE=on", "GOFLAGS=-mod=readonly", "GOWORK=off", "GOFIPS140=off", "GOTMPDIR="+dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, fmt.Errorf("compile the %s program with %s: %w; "+
			"use the Go that built Flagrant and let it download modules, or use a release archive\n%s",
			p.Name, goCommand, err, bytes.TrimSpace(output))
	}
	return os.ReadFile(binary)
}

// Prebuild compiles the program into dir, in the form that a release build embeds.
func (p Program) Prebuild(ctx context.Context, goarch, dir string) error {
	binary, err := p.compile(ctx, goarch)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(binary)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, p.fileName(goarch)+".gz"), packed.Bytes(), 0o644)
}
