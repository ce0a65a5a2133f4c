// Misfit is a scanner that misbehaves in its working folder, in the way that its argument names.
package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	must(os.MkdirAll("a", 0o755))
	for _, name := range []string{"a/small", "z"} {
		must(os.WriteFile(name, []byte("kept"), 0o644))
	}
	switch os.Args[1] {
	case "exit":
		os.Exit(137)
	case "sparse":
		for _, name := range []string{"a/huge", "b"} {
			must(os.WriteFile(name, nil, 0o644))
			must(os.Truncate(name, 17<<30))
		}
	case "deep":
		for range 25 {
			name := strings.Repeat("d", 200)
			must(os.Mkdir(name, 0o755))
			must(os.Chdir(name))
		}
		must(os.WriteFile("last", nil, 0o644))
	case "terminal":
		// An older engine sizes the terminal just after the start.
		var size unix.Winsize
		for size.Col == 0 {
			got, err := unix.IoctlGetWinsize(1, unix.TIOCGWINSZ)
			must(err)
			size = *got
			time.Sleep(10 * time.Millisecond)
		}
		fmt.Fprintln(os.Stderr, size.Col, os.Getenv("PYTHONUNBUFFERED"), os.Getenv("PERL5OPT"), os.Getenv("LINES"))
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
