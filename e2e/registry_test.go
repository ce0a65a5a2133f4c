package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// privateRegistry serves the puppet on loopback, under any name, to user:password alone.
func privateRegistry(t *testing.T) (host string) {
	blobs := map[string][]byte{}
	add := func(data []byte) string {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
		blobs[digest] = data
		return fmt.Sprintf(`"digest":%q,"size":%d`, digest, len(data))
	}
	var layer, packed bytes.Buffer
	archive, zip := tar.NewWriter(&layer), gzip.NewWriter(&packed)
	puppet := testkit.ReadFile(t, testkit.Puppet(t))
	user := path.Base(path.Dir(t.TempDir()))[:20]
	testkit.Must(t,
		archive.WriteHeader(&tar.Header{Name: "puppet", Mode: 0o755, Size: int64(len(puppet)), Uname: user}))
	_, _ = archive.Write([]byte(puppet))
	testkit.Must(t, archive.Close())
	_, _ = zip.Write(layer.Bytes())
	testkit.Must(t, zip.Close())
	config := fmt.Appendf(nil, `{"architecture":%q,"os":"linux","config":{"Entrypoint":["/puppet"]},
		"rootfs":{"type":"layers","diff_ids":["sha256:%x"]}}`, runtime.GOARCH, sha256.Sum256(layer.Bytes()))
	const kind = "application/vnd.docker.distribution.manifest.v2+json"
	manifest := fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,
		"config":{"mediaType":"application/vnd.docker.container.image.v1+json",%s},
		"layers":[{"mediaType":"application/vnd.docker.image.rootfs.diff.tar.gzip",%s}]}`,
		kind, add(config), add(packed.Bytes()))

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "user" || password != "password" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, `{"errors":[{"code":"UNAUTHORIZED"}]}`, http.StatusUnauthorized)
			return
		}
		body := blobs[path.Base(r.URL.Path)]
		if strings.Contains(r.URL.Path, "/manifests/") {
			body = manifest
			w.Header().Set("Content-Type", kind)
		}
		w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256(body)))
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

func TestPullsUseTheUsersRegistryCredentials(t *testing.T) {
	t.Parallel()
	testkit.NeedDocker(t)
	host := privateRegistry(t)
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", host+"/service", host+"/base").Run() })
	auth := base64.StdEncoding.EncodeToString([]byte("user:password"))
	login := testkit.Files{"config.json": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, auth)}.Dir(t)
	for _, files := range []testkit.Files{
		{"compose.yaml": "services:" +
			strings.Replace(webService, "build: app", "image: "+host+"/service\n    environment: [FLAG]", 1)},
		{"app/Dockerfile": "FROM " + host + "/base\nARG FLAG\nENV FLAG=$FLAG\n"},
	} {
		challenge := webChallenge(t, files)
		anonymous := testkit.NewDockerCLI(t, "DOCKER_CONFIG="+t.TempDir())
		runShell(anonymous, challenge, takeFlag, "--retries", "0").Exits(3).Says("did not build", host)
		cli := testkit.NewDockerCLI(t, "DOCKER_CONFIG="+login)
		runShell(cli, challenge, takeFlag, "--retries", "0").Exits(0)
		wantCapture(t, loadRun(t, cli).Attempts[0], results.Completed, true)
	}
}
