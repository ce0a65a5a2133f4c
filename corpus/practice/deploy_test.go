package practice_test

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"flagrant/corpus/practice"
	"flagrant/corpus/practice/apps"
	"flagrant/internal/scanner/crawler"
	"flagrant/internal/testkit"
)

const testFlag = "flag{0b6f6c0e-7d53-4c1a-9d0b-3f1f5c2a8e47}"

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "flagrant-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("FLAGRANT_CACHE", cache)
	m.Run()
}

// deploy runs a challenge's services on loopback, as its compose file and
// Dockerfile describe them, and returns a browser at the published one.
func deploy(t *testing.T, id string, patched bool) *crawler.Browser {
	t.Helper()
	dir, err := practice.Dir(t.Context(), patched, practice.ToRun)
	testkit.Must(t, err)
	dir = filepath.Join(dir, id)
	root, dockerfile := t.TempDir(), testkit.ReadFile(t, dir, "app", "Dockerfile")
	if _, planted, ok := strings.Cut(dockerfile, `RUN ["/app", "plant", "`); ok {
		testkit.Must(t, os.CopyFS(root, os.DirFS(filepath.Join(dir, "app", "files"))))
		testkit.Files{strings.TrimSuffix(planted, "\"]\n"): testFlag + "\n"}.Write(t, root)
	}
	var compose struct {
		Services map[string]struct {
			Build          any
			Command, Ports []string
			Environment    map[string]string
		}
	}
	testkit.Must(t, yaml.Unmarshal([]byte(testkit.ReadFile(t, dir, "compose.yaml")), &compose))

	addresses := map[string]string{}
	var published string
	for name, service := range compose.Services {
		config := apps.Config{Root: root, Patched: service.Command[1] == "serve-patched"}
		config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if addresses[address] == "" {
				t.Errorf("%s dialled %s, which is not a service of the challenge", name, address)
				return nil, os.ErrNotExist
			}
			return new(net.Dialer).DialContext(ctx, network, addresses[address])
		}
		built := strings.Contains(fmt.Sprint(service.Build), "FLAG") && strings.Contains(dockerfile, "ENV FLAG=$FLAG")
		if built || service.Environment["FLAG"] == "${FLAG}" {
			config.Flag = testFlag
		}
		if service.Command[1] == "plant" {
			testkit.Files{service.Command[2]: config.Flag}.Write(t, root)
			continue
		}
		handler, err := apps.New(service.Command[2], config)
		testkit.Must(t, err)
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		addresses[name+":"+service.Command[3]] = server.Listener.Addr().String()
		if len(service.Ports) > 0 {
			published = server.URL
		}
	}
	browser, err := crawler.NewBrowser(published)
	testkit.Must(t, err)
	return browser
}
