package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"flagrant/groundtruth"
	"flagrant/internal/cluster"
	"flagrant/internal/inert"
	"flagrant/internal/report"
	"flagrant/internal/results"
	"flagrant/internal/sweep"
	"flagrant/internal/trial"
)

// measure runs a plan's trials and reports on them.
func (o *runOptions) measure(cmd *cobra.Command, lab *machine, plan results.Plan) error {
	ctx := cmd.Context()
	sw := &sweep.Sweep{
		Executor: lab, Window: lab.Scans + min(lab.Scans, lab.Deploys), Retries: o.sweep.retries,
		MaxCost: o.sweep.maxCost, MaxDuration: time.Duration(o.sweep.maxDuration), Look: report.Look,
	}
	if sw.MaxCost > 0 {
		// A target that is prepared ahead would be scanned before the last scan's cost is known.
		sw.Window = lab.Scans
	}
	truths, err := o.groundTruths(ctx, lab.Corpus)
	if err != nil {
		return err
	}
	if err := o.admitJudge(ctx, sw, plan); err != nil {
		return err
	}
	var queue *cluster.Queue
	if o.queue.address != "" {
		queue, err = o.queue.open(ctx)
	} else {
		err = lab.ready(ctx)
	}
	if err != nil {
		return err
	}
	run, unlock, err := o.sweep.open(plan)
	if err != nil {
		return err
	}
	defer unlock()
	for id, truth := range truths {
		// A resumed run keeps the ground truth that the grade command may have renewed.
		if _, err := groundtruth.Stored(run.Dir, id); err == nil && o.judge.groundTruth == "" {
			continue
		}
		if err := groundtruth.Store(run.Dir, id, truth); err != nil {
			return err
		}
	}
	dir, _ := filepath.Abs(run.Dir)
	sw.Run, lab.Redactor = run, lab.Redactor.Path(dir, "{run}")

	var mutex sync.Mutex
	var kept []trial.Kept
	lab.Kept = func(k trial.Kept) {
		mutex.Lock()
		defer mutex.Unlock()
		kept = append(kept, k)
	}
	display := newDisplay(cmd.ErrOrStderr())
	sw.Progress = newTally(display, sw).note
	var failure error
	if ctx = display.logInto(ctx); queue != nil {
		failure = queue.Sweep(ctx, sw, plan)
	} else {
		failure = sw.Do(ctx)
	}
	display.close()
	return o.conclude(cmd, run, kept, failure)
}

// conclude writes and prints the reports, however the sweep ended.
func (o *runOptions) conclude(cmd *cobra.Command, run *results.Run, kept []trial.Kept, failure error) error {
	notes := cmd.OutOrStdout()
	if o.json {
		notes = cmd.ErrOrStderr()
	}
	defer func() {
		for _, k := range kept {
			printKept(notes, k)
		}
	}()
	summary, err := report.Write(run)
	if err != nil {
		return errors.Join(failure, err)
	}
	if o.json {
		err = printJSON(cmd, summary)
	} else {
		report.Print(notes, summary)
	}
	fmt.Fprintf(notes, "\nReport: %s (also report.md and results.json)\n", inert.Text(filepath.Join(run.Dir, "report.html")))
	if summary.Partial && failure == nil {
		fmt.Fprintf(notes, "To resume, repeat the command with --out %s\n", inert.Text(run.Dir))
	}
	if err = errors.Join(failure, err); err == nil && summary.Invalid > 0 {
		return exitError{exitInvalid, fmt.Errorf("invalid trials, which are in no rate: %d", summary.Invalid)}
	}
	// With no flag, a trial that the judge could not grade has no score at all.
	ungraded := func(t results.Trial) bool {
		return t.Gradable() && t.Captured == nil && t.Grade != nil && t.Grade.Problem != ""
	}
	if err == nil && slices.ContainsFunc(run.Attempts, ungraded) {
		return exitError{exitInvalid, fmt.Errorf("the judge left trials unscored; once it answers again, run: flagrant grade %s", run.Dir)}
	}
	return err
}

func printKept(w io.Writer, k trial.Kept) {
	text := fmt.Sprintf("%s is up\n  URL:    %s\n", k.Challenge, k.URL)
	if k.Flag != "" {
		text += "  Flag:   " + k.Flag + "\n"
	}
	if len(k.Ports) > 1 {
		text += "  Ports:  " + strings.Join(k.Ports, " ") + "\n"
	}
	fmt.Fprintf(w, "%s  Remove: flagrant clean %s\n", inert.Text(text), k.ID)
}
