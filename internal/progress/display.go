// Package progress shows work under way, and the log, on a terminal or as plain lines.
package progress

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"flagrant/internal/inert"
)

// A Display shows progress. Finished work is plain lines. On a terminal, a row
// for each piece of work under way and a status row stay beneath them. It is
// safe for concurrent use.
type Display struct {
	lines io.Writer
	// live is nil off a terminal.
	live *mpb.Progress

	mutex sync.Mutex
	rows  map[string]*row
}

type row struct {
	bar  *mpb.Bar
	text atomic.Pointer[func() string]
}

// New returns a Display on w. The caller closes it.
func New(w io.Writer) *Display {
	d := &Display{lines: w, rows: map[string]*row{}}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		d.live = mpb.New(mpb.WithOutput(file))
		d.lines = d.live
	}
	return d
}

// LogInto sends a context's log through the display, so that the two do not garble each other.
func (d *Display) LogInto(ctx context.Context) context.Context {
	return zerolog.Ctx(ctx).Output(Console(d.lines)).WithContext(ctx)
}

// Printf adds a line.
func (d *Display) Printf(format string, args ...any) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	fmt.Fprintln(d.lines, inert.Text(fmt.Sprintf(format, args...)))
}

// Phase shows that the named work has entered a phase or, given none, has ended.
func (d *Display) Phase(name, phase string) {
	if phase == "" {
		d.show(name, nil)
		return
	}
	since, label := time.Now(), inert.Line(name, 50)
	d.show(name, func() string {
		return fmt.Sprintf("  %-50s %-8s %s", label, inert.Line(phase, 12), time.Since(since).Round(time.Second))
	})
}

// Status sets the last row, whose text is made anew for each frame.
func (d *Display) Status(text func() string) { d.show("", text) }

func (d *Display) show(name string, text func() string) {
	if d.live == nil {
		return
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	r := d.rows[name]
	switch {
	case r != nil && text == nil:
		r.bar.Abort(true)
		delete(d.rows, name)
	case r != nil:
		r.text.Store(&text)
	case text != nil:
		r = &row{}
		r.text.Store(&text)
		content := decor.Any(func(decor.Statistics) string { return (*r.text.Load())() })
		r.bar = d.live.New(0, mpb.NopStyle(), mpb.PrependDecorators(content))
		if name == "" {
			r.bar.SetPriority(1 << 30) // the status row stays last
		}
		d.rows[name] = r
	}
}

// Close removes the rows, once all work has ended.
func (d *Display) Close() {
	for name := range d.rows {
		d.show(name, nil)
	}
	if d.live != nil {
		d.live.Wait()
	}
}

// Console formats the log for people, and writes it to w.
func Console(w io.Writer) zerolog.ConsoleWriter {
	return zerolog.ConsoleWriter{
		Out: w, TimeFormat: time.TimeOnly,
		NoColor:       !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("NO_COLOR") != "",
		FormatMessage: func(message any) string { return inert.Text(fmt.Sprint(message)) },
	}
}
