package practice

import (
	"context"
	"embed"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"flagrant/internal/cachedir"
	"flagrant/internal/linuxbin"
)

//go:embed code
var code embed.FS

// CodeCorpora names the practice corpus of each kind of code challenge.
var CodeCorpora = []string{"practice-snippets", "practice-variants", "practice-repositories", "practice-fixes"}

// CodeDir is Dir for one of CodeCorpora. It also returns the corpus's digest, which is the same everywhere.
func CodeDir(ctx context.Context, name string, use Use) (dir, sum string, err error) {
	all := embedded(code, path.Join("code", strings.TrimPrefix(name, "practice-")), ".")
	if name == "practice-repositories" {
		all = withSharedFiles(all)
	}
	// A fix task's image holds the practice program, which runs its tests.
	var program, binary string
	var binaryDirs []string
	for _, f := range all {
		if path.Base(f.path) == "Dockerfile" {
			binaryDirs = append(binaryDirs, path.Dir(f.path))
		}
	}
	if len(binaryDirs) > 0 {
		program = linuxbin.Practice.Digest()
		if binary, err = use.binary(ctx); err != nil {
			return "", "", err
		}
	}
	parent, err := cachedir.Path("practice", digest(filepath.Base(binary), all)[:16])
	if err != nil {
		return "", "", err
	}
	dir = filepath.Join(parent, name)
	if err := write(ctx, dir, all, binary, binaryDirs); err != nil {
		return "", "", fmt.Errorf("write %s: %w; set FLAGRANT_CACHE to a writable folder", name, err)
	}
	return dir, digest(program, all), nil
}

// withSharedFiles returns whole cases. A case, such as notes-1, is stored as only the
// files in which it differs from its secure application, such as notes.
func withSharedFiles(all []file) (cases []file) {
	stored := map[string]bool{}
	for _, f := range all {
		stored[f.path] = true
	}
	for _, f := range all {
		id, name, _ := strings.Cut(f.path, "/")
		application, _, isCase := strings.Cut(id, "-")
		if isCase {
			cases = append(cases, f)
		}
		if name != "case.json" {
			continue
		}
		for _, shared := range all {
			rest, found := strings.CutPrefix(shared.path, application+"/")
			if found && !stored[id+"/"+rest] {
				cases = append(cases, file{id + "/" + rest, shared.data})
			}
		}
	}
	return cases
}
