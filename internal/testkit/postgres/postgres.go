// Package postgres gives a test a PostgreSQL server of its own, on loopback.
package postgres

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"flagrant/internal/testkit"
)

// Password is that of every server's user.
const Password = "pw-of-the-test-queue"

// A Server is stopped and removed when its test ends.
type Server struct {
	// URL names the database, with its password.
	URL string

	tb       testing.TB
	bin, dir string
	// account is the user that runs the server when the test runs as root, which PostgreSQL refuses.
	account *syscall.Credential
}

// Start makes and starts a server. It skips the test under -short.
func Start(tb testing.TB) *Server {
	tb.Helper()
	testkit.Slow(tb)
	s := &Server{tb: tb}
	// Debian keeps the server's programs off the PATH.
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl"); len(found) > 0 {
		s.bin = filepath.Dir(found[len(found)-1])
	} else {
		s.bin = filepath.Dir(testkit.NeedProgram(tb, "pg_ctl"))
	}
	// The other account could not enter tb.TempDir.
	var err error
	s.dir, err = os.MkdirTemp("", "flagrant-postgres-")
	testkit.Must(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	if os.Getuid() == 0 {
		nobody, err := user.Lookup("nobody")
		testkit.Must(tb, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		testkit.Must(tb, os.Chown(s.dir, uid, gid))
	}
	testkit.Files{"password": Password}.Write(tb, s.dir)
	s.run("initdb", "--pgdata=data", "--username=flagrant", "--pwfile=password", "--auth=scram-sha-256",
		"--no-sync", "--locale=C", "--encoding=UTF8")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(tb, err)
	address := listener.Addr().(*net.TCPAddr)
	s.URL = fmt.Sprintf("postgres://flagrant:%s@%s/postgres", Password, address)
	settings := fmt.Sprintf(`listen_addresses = '127.0.0.1'
port = %d
unix_socket_directories = ''
shared_buffers = 32MB
`, address.Port)
	testkit.Must(tb, os.WriteFile(filepath.Join(s.dir, "data", "postgresql.auto.conf"), []byte(settings), 0o600))
	listener.Close()
	tb.Cleanup(func() { _ = s.command("pg_ctl", "stop", "--pgdata=data", "--mode=immediate").Run() })
	s.Restart()
	return s
}

// Crash stops the server as a power cut would.
func (s *Server) Crash() { s.run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate") }

// Restart starts a server that has crashed.
func (s *Server) Restart() { s.run("pg_ctl", "start", "--pgdata=data", "--log=log", "--wait") }

// Query returns what psql prints, or "" if the statement fails.
func (s *Server) Query(statement string) string {
	out, _ := s.command("psql", "--no-psqlrc", "--tuples-only", "--no-align", "--command", statement, s.URL).Output()
	return strings.TrimSpace(string(out))
}

// Dump returns all that the database holds.
func (s *Server) Dump() string { return s.run("pg_dump", s.URL) }

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.account}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "LC_ALL=C"}
	return cmd
}

func (s *Server) run(name string, args ...string) string {
	s.tb.Helper()
	out, err := s.command(name, args...).CombinedOutput()
	if err != nil {
		s.tb.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}
