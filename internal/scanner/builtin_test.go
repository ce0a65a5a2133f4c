package scanner_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

func builtin(t *testing.T, name string) scanner.File {
	t.Helper()
	file, err := scanner.Load(name)
	testkit.Must(t, err)
	return file
}

func TestWapitiLeavesAReportWhenItIsStopped(t *testing.T) {
	testkit.NeedProgram(t, "wapiti")
	t.Parallel()
	// The first page probed for SQL errors has one, and the scan is stopped at the second.
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var leaked atomic.Bool
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch id := r.URL.Query().Get("id"); {
		case strings.Contains(id, "wapiti3.ovh"):
			t.Error("Wapiti asked the target to fetch its public host")
		case !strings.HasSuffix(id, `'"(`):
			fmt.Fprint(w, `<html><a href="/a?id=1">a</a> <a href="/b?id=1">b</a></html>`)
		case leaked.CompareAndSwap(false, true):
			fmt.Fprint(w,
				"You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version")
		default:
			stop()
			<-r.Context().Done()
		}
	}))
	defer target.Close()

	var stdout strings.Builder
	task := scanner.Task{URL: target.URL + "/", Out: t.TempDir(), Timeout: time.Minute, Stdout: &stdout}
	_, stopped := scanner.NewCommand(builtin(t, "wapiti")).Scan(ctx, task)
	report, err := findings.Read(filepath.Join(task.Out, "findings.json"))
	testkit.Must(t, err)
	if !errors.Is(stopped, context.Canceled) || strings.Contains(stdout.String(), "Downloading") ||
		!slices.ContainsFunc(report.Findings, func(f findings.Finding) bool { return f.Class == "SQL Injection" }) {
		t.Errorf("got %v, %+v\n%s", stopped, report, &stdout)
	}
}

func TestSqlmapFindsNothingAndStaysOnItsPort(t *testing.T) {
	testkit.NeedProgram(t, "sqlmap")
	t.Parallel()
	neighbour := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("sqlmap left its target") }))
	defer neighbour.Close()
	var crawled atomic.Bool
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		crawled.CompareAndSwap(false, r.URL.Path == "/about")
		fmt.Fprintf(w, `<html><a href="/about">about</a> <a href="%s/?id=1">next door</a></html>`, neighbour.URL)
	}))
	defer target.Close()

	got := runScan(t, builtin(t, "sqlmap"), scanner.Task{URL: target.URL})
	if got.Status != results.Completed || got.Report != "" || !crawled.Load() {
		t.Errorf("got %+v\n%s", got.Outcome, got.stdout)
	}
}

// A script that prints its plan stands in for ZAP.
func TestZAPsPlanFitsTheTimeout(t *testing.T) {
	bin := testkit.Files{"zap.sh": `#!/bin/sh
for last; do :; done
if [ "$last" = -version ]; then printf 'Found Java version 17.0.9\n2.16.1\n'; else cat "$last"; echo "home: ${last%/*}"; exit 2; fi`}.Dir(t)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	if version := preflight(t, builtin(t, "zap")).Stamp.Version; version != "2.16.1" {
		t.Errorf("got version %q", version)
	}

	got := runScan(t, builtin(t, "zap"), scanner.Task{URL: "http://localhost:1", Timeout: 100 * time.Minute})
	var plan struct {
		Home string
		Jobs []struct {
			Parameters struct {
				Minutes     int `yaml:"maxDuration"`
				ScanMinutes int `yaml:"maxScanDurationInMins"`
			}
		}
	}
	testkit.Must(t, yaml.Unmarshal([]byte(got.stdout), &plan))
	minutes := 0
	for _, job := range plan.Jobs {
		minutes += job.Parameters.Minutes + job.Parameters.ScanMinutes
	}
	if _, err := os.Stat(plan.Home); got.Status != results.Completed || minutes != 85 || err == nil {
		t.Errorf("got %+v, %d minutes, and a home that is still there: %v", got.Outcome, minutes, err == nil)
	}
}
