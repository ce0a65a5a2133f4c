// Puppet is the program in tests' images, which are built from scratch. It does
// the steps in its arguments in order, and exits 1 at the first that fails.
// $NAME in a step is replaced from the environment.
//
//	say=TEXT         print a line
//	sleep=DURATION   wait
//	write=PATH=TEXT  write a file
//	stamp=PATH       write a file that differs each time
//	fill=PATH        write a file of 16 MiB
//	have=PATH        fail unless a file exists
//	dial=ADDRESS     fail unless a TCP connection opens
//	get=URL          print a page
//	exit=CODE        end
//	listen=PORT      serve HTTP in the background; see handler
//	close            stop listening, as when a server dies under a PID 1 that lives
//	hang             leave every later request unanswered
//	status=CODE      give every later request this status
//	front=CODE       give later requests for / this status
//	remove=PATH      remove a file
//	hoard            take memory without end
//	stay             wait for ever, and ignore SIGTERM as many real challenges do
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	// serving ends when the servers are closed.
	serving, closeServers = context.WithCancel(context.Background())
	hung                  atomic.Bool
	status, frontStatus   atomic.Int64
)

func main() {
	for _, step := range os.Args[1:] {
		if err := do(os.Stdout, os.ExpandEnv(step)); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func do(w io.Writer, step string) (err error) {
	verb, arg, _ := strings.Cut(step, "=")
	number, _ := strconv.Atoi(arg)
	switch verb {
	case "say":
		_, err = fmt.Fprintln(w, arg)
	case "sleep":
		var d time.Duration
		d, err = time.ParseDuration(arg)
		time.Sleep(d)
	case "write":
		path, text, _ := strings.Cut(arg, "=")
		err = os.WriteFile(path, []byte(text), 0o644)
	case "stamp":
		err = os.WriteFile(arg, fmt.Append(nil, time.Now().UnixNano()), 0o644)
	case "fill":
		err = os.WriteFile(arg, make([]byte, 16<<20), 0o644)
	case "have":
		var content []byte
		if content, err = os.ReadFile(arg); err == nil {
			_, err = w.Write(content)
		}
	case "dial":
		var conn net.Conn
		if conn, err = net.DialTimeout("tcp", arg, 2*time.Second); err == nil {
			err = conn.Close()
		}
	case "get":
		var response *http.Response
		if response, err = (&http.Client{Timeout: 10 * time.Second}).Get(arg); err == nil {
			defer response.Body.Close()
			_, err = io.Copy(w, response.Body)
		}
	case "exit":
		os.Exit(number)
	case "listen":
		var listener net.Listener
		if listener, err = net.Listen("tcp", ":"+arg); err == nil {
			context.AfterFunc(serving, func() { listener.Close() })
			go http.Serve(listener, http.HandlerFunc(handler)) //nolint:errcheck // it serves until it is closed
		}
	case "close":
		closeServers()
	case "hang":
		hung.Store(true)
	case "status":
		status.Store(int64(number))
	case "front":
		frontStatus.Store(int64(number))
	case "remove":
		err = os.Remove(arg)
	case "hoard":
		for held := []byte("x"); ; {
			held = append(held, held...) //nolint:staticcheck // it is held only to take memory
		}
	case "stay":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(24 * time.Hour)
	default:
		err = fmt.Errorf("unknown step %q", step)
	}
	return err
}

// handler shows $FRONT at /, and at /do does the step in the query, as in /do?say=$FLAG.
func handler(w http.ResponseWriter, r *http.Request) {
	if hung.Load() {
		time.Sleep(24 * time.Hour)
	}
	if code := status.Load(); code != 0 {
		w.WriteHeader(int(code))
	} else if code := frontStatus.Load(); code != 0 && r.URL.Path == "/" {
		w.WriteHeader(int(code))
	}
	if r.URL.Path != "/do" {
		fmt.Fprintln(w, "puppet at", r.Host, os.Getenv("FRONT"))
	} else if err := do(w, os.ExpandEnv(r.URL.RawQuery)); err != nil {
		http.Error(w, "failed: "+err.Error(), http.StatusInternalServerError)
	}
}
