//go:build !release

package linuxbin

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

func TestCompilesWhateverTheUsersGoSettings(t *testing.T) {
	settings := testkit.Files{"env": "GOFLAGS=-race\nGO111MODULE=off\n", "go.work": "broken"}.Dir(t)
	for name, value := range map[string]string{
		"FLAGRANT_CACHE": t.TempDir(), "GOENV": filepath.Join(settings, "env"),
		"GOWORK":  filepath.Join(settings, "go.work"),
		"GOFLAGS": "-mod=vendor", "GOOS": "windows", "GOARCH": "386", "GOAMD64": "v4", "CGO_ENABLED": "1",
	} {
		t.Setenv(name, value)
	}
	t.Chdir(t.TempDir())
	path, err := Practice.Path(t.Context(), runtime.GOARCH)
	testkit.Must(t, err)

	binary, err := elf.Open(path)
	testkit.Must(t, err)
	defer binary.Close()
	if binary.Section(".interp") != nil || binary.Section(".symtab") != nil {
		t.Error("want a static, stripped binary")
	}
	info, err := buildinfo.ReadFile(path)
	testkit.Must(t, err)
	for _, want := range []string{"GOOS=linux", "GOARCH=" + runtime.GOARCH, "-trimpath=true"} {
		if !strings.Contains(info.String(), want) {
			t.Errorf("want %s in %s", want, info)
		}
	}
	if len(info.Deps) > 0 {
		t.Errorf("want only the standard library, got %s", info)
	}

	t.Setenv("PATH", t.TempDir())
	if cached, err := Practice.Path(t.Context(), runtime.GOARCH); cached != path {
		t.Errorf("a cached binary needs no Go, but got %q, %v", cached, err)
	}
}

func TestCompilesWithAnEmptyModuleCache(t *testing.T) {
	if testing.Short() {
		t.Skip("it unpacks modules and compiles them")
	}
	filled, err := exec.Command("go", "env", "GOMODCACHE").Output()
	testkit.Must(t, err)
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	testkit.Must(t, err)
	// The toolchain may itself have come from the module cache.
	t.Setenv("PATH", filepath.Join(strings.TrimSpace(string(goRoot)), "bin"))
	t.Setenv("FLAGRANT_CACHE", t.TempDir())
	t.Setenv("GOMODCACHE", t.TempDir())
	// Go makes the cache read-only, so only Go can remove it.
	t.Cleanup(func() { testkit.Must(t, exec.Command("go", "clean", "-modcache").Run()) })

	t.Setenv("GOPROXY", "off")
	_, err = Practice.Path(t.Context(), runtime.GOARCH)
	testkit.Must(t, err)
	if _, err := Sidecar.Path(t.Context(), runtime.GOARCH); err == nil || !strings.Contains(err.Error(), "download") {
		t.Errorf("with nowhere to get modules from, got %v", err)
	}
	t.Setenv("GOPROXY", "file://"+filepath.Join(strings.TrimSpace(string(filled)), "cache", "download"))
	_, err = Sidecar.Path(t.Context(), runtime.GOARCH)
	testkit.Must(t, err)
}

func TestSaysWhatToDoWithoutGo(t *testing.T) {
	t.Setenv("FLAGRANT_CACHE", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	if _, err := Practice.Path(t.Context(), "arm64"); err == nil || !strings.Contains(err.Error(), "install Go") {
		t.Errorf("got %v", err)
	}
}

func TestFailedCompileLeavesNothing(t *testing.T) {
	cache, temp := t.TempDir(), t.TempDir()
	t.Setenv("FLAGRANT_CACHE", cache)
	t.Setenv("TMPDIR", temp)
	for range 2 {
		if _, err := Practice.Path(t.Context(), "z80"); err == nil ||
			!strings.Contains(err.Error(), "unsupported GOOS/GOARCH") {
			t.Errorf("want the compiler's own words, got %v", err)
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestEveryProgramIsEmbeddedWithoutItsTests(t *testing.T) {
	for _, program := range Programs {
		main := strings.TrimPrefix(program.Main, "flagrant/") + "/"
		inputs := program.inputs()
		if !slices.ContainsFunc(inputs, func(f file) bool { return strings.HasPrefix(f.path, main) }) {
			t.Errorf("%s is not among the inputs", main)
		}
		if slices.ContainsFunc(inputs, func(f file) bool { return strings.HasSuffix(f.path, "_test.go") }) {
			t.Errorf("a test would change the digest of %s", program.Name)
		}
	}
}
