package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/testkit"
)

// An htmlBrowser is one tab of headless Chromium, driven over its debugging pipe.
type htmlBrowser struct {
	tb      testing.TB
	in, out *os.File
	replies *bufio.Reader
	session string
	lastID  int
	// complaints are the errors, dialogs and policy violations that pages caused.
	complaints []string
}

func newHTMLBrowser(tb testing.TB) *htmlBrowser {
	tb.Helper()
	chromium := testkit.NeedProgram(tb, "chromium")
	commands, in, err := os.Pipe()
	testkit.Must(tb, err)
	out, replies, err := os.Pipe()
	testkit.Must(tb, err)
	profile, err := os.MkdirTemp("", "flagrant-chromium-")
	testkit.Must(tb, err)
	// No name resolves, so the browser stays off the network whatever a page holds.
	cmd := exec.Command(chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
		"--hide-scrollbars", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
		"--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--user-data-dir="+profile, "about:blank")
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{commands, replies}, &syscall.SysProcAttr{Setpgid: true}
	testkit.Must(tb, cmd.Start())
	commands.Close()
	replies.Close()
	tb.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		in.Close()
		out.Close()
		os.RemoveAll(profile)
	})
	b := &htmlBrowser{tb: tb, in: in, out: out, replies: bufio.NewReader(out)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", htmlParams{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", htmlParams{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", htmlParams{}, nil)
	}
	return b
}

type htmlParams map[string]any

func (b *htmlBrowser) call(method string, params htmlParams, into any) {
	b.tb.Helper()
	b.lastID++
	message := htmlParams{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		message["sessionId"] = b.session
	}
	data, err := json.Marshal(message)
	testkit.Must(b.tb, err)
	_, err = b.in.Write(append(data, 0))
	testkit.Must(b.tb, err)
	testkit.Must(b.tb, b.out.SetReadDeadline(time.Now().Add(2*time.Minute)))
	for {
		data, err := b.replies.ReadBytes(0)
		testkit.Must(b.tb, err)
		var reply struct {
			ID                    int
			Method                string
			Result, Error, Params json.RawMessage
		}
		testkit.Must(b.tb, json.Unmarshal(data[:len(data)-1], &reply))
		switch {
		case reply.Method == "Runtime.exceptionThrown" || reply.Method == "Log.entryAdded" ||
			reply.Method == "Page.javascriptDialogOpening":
			b.complaints = append(b.complaints, string(reply.Params))
		case reply.ID != b.lastID:
		case reply.Error != nil:
			b.tb.Fatalf("%s: %s", method, reply.Error)
		case into == nil:
			return
		default:
			testkit.Must(b.tb, json.Unmarshal(reply.Result, into))
			return
		}
	}
}

// open returns once the file has loaded and been drawn.
func (b *htmlBrowser) open(file string) {
	b.tb.Helper()
	b.call("Page.navigate", htmlParams{"url": "file://" + file}, nil)
	testkit.Eventually(b.tb, time.Minute, "the page to load", func() bool {
		return b.eval(`location.protocol + document.readyState`) == "file:complete"
	})
	b.eval(`new Promise(done => requestAnimationFrame(() => setTimeout(done)))`)
}

// eval returns an expression's value as text.
func (b *htmlBrowser) eval(expression string) string {
	b.tb.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate",
		htmlParams{"expression": "(async () => String(await (" + expression + ")))()", "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		b.tb.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (b *htmlBrowser) press(keys ...string) {
	b.tb.Helper()
	codes := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40}
	for _, key := range keys {
		down := htmlParams{"type": "keyDown", "key": key, "windowsVirtualKeyCode": codes[key]}
		if key == "Enter" {
			down["text"] = "\r"
		}
		b.call("Input.dispatchKeyEvent", down, nil)
		b.call("Input.dispatchKeyEvent", htmlParams{"type": "keyUp", "key": key, "windowsVirtualKeyCode": codes[key]},
			nil)
	}
}

// display sets the window's size, and the light or dark scheme.
func (b *htmlBrowser) display(width, height int, scheme string) {
	b.tb.Helper()
	b.call("Emulation.setDeviceMetricsOverride",
		htmlParams{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.call("Emulation.setEmulatedMedia",
		htmlParams{"features": []htmlParams{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}
