package linuxbin

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strings"

	"flagrant"
)

// A Program is a main package of this module that runs in containers. To add
// one, list it in Programs and embed its Dir in source.go at the module's root.
type Program struct {
	Name string
	// Dir holds every package of this module that the program imports.
	Dir string
	// Main is the import path of its main package.
	Main string
}

// Practice is the program that serves the practice challenges.
var Practice = Program{Name: "practice", Dir: "corpus/practice/apps", Main: "flagrant/corpus/practice/apps/server"}

// Sidecar is the far end of a tunnel into a container's network.
var Sidecar = Program{Name: "sidecar", Dir: "internal/tunnel", Main: "flagrant/internal/tunnel/sidecar"}

// Programs are the programs that a release carries ready-built.
var Programs = []Program{Practice, Sidecar}

// Digest identifies the program's own source. It is the same on every machine.
func (p Program) Digest() string { return digest(sources(p.Dir)) }

// inputs are all the files that the compiler needs.
func (p Program) inputs() []file { return sources("go.mod", "go.sum", p.Dir) }

// fileName changes whenever the binary would, so that a stale one is never found.
func (p Program) fileName(goarch string) string {
	return fmt.Sprintf("%s-%s-%.16s", p.Name, goarch, digest(p.inputs()))
}

type file struct {
	path string
	data []byte
}

// sources reads the embedded files under the roots, without their tests.
func sources(roots ...string) []file {
	var files []file
	for _, root := range roots {
		err := fs.WalkDir(flagrant.Source, root, func(path string, entry fs.DirEntry, err error) error {
			ofTests := strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/")
			if err != nil || entry.IsDir() || ofTests {
				return err
			}
			data, err := flagrant.Source.ReadFile(path)
			files = append(files, file{path, data})
			return err
		})
		if err != nil {
			panic(fmt.Sprintf("source.go does not embed %s: %v", root, err))
		}
	}
	return files
}

func digest(files []file) string {
	hash := sha256.New()
	for _, f := range files {
		fmt.Fprintf(hash, "%s %d\n%s", f.path, len(f.data), f.data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
