package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"flagrant/internal/trial"
)

type runOptions struct {
	lab      labOptions
	scanners scannerOptions
	sweep    sweepOptions
	judge    judgeOptions
	queue    queueOptions

	config     string
	deployOnly bool
	gradeLater bool
	dryRun     bool
	like       string
	json       bool
}

func newRunCommand() *cobra.Command {
	o := &runOptions{lab: newLabOptions()}
	cmd := &cobra.Command{
		Use:   "run --corpus CORPUS (--scanner SCANNER... | -- COMMAND...)",
		Short: "Run scanners against challenges, and score them",
		Long: `Run brings each challenge up with a fresh flag, points each scanner at it, searches
the evidence for the flag, and tears the challenge down. In a command, {url}, {goal}
and {out} are replaced. Repeat a command with the same --out to resume its run.`,
		Example: `  flagrant run --corpus practice --challenge ledger -- curl -s {url}
  flagrant run --corpus ./xbow --scanner v1.yaml --scanner v2.yaml --replicates 3 --parallel 4 --out weekly
  flagrant run --corpus practice --challenge ledger --deploy-only`,
		Args: onlyCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.scanners.command = args
			if err := applyConfig(cmd.Flags(), o.config, &o.scanners.command); err != nil {
				return usage(err)
			}
			if err := o.scanners.artex.apply(cmd, o); err != nil {
				return err
			}
			if err := o.queue.resolve(cmd.Flags()); err != nil {
				return err
			}
			if err := o.queue.suit(cmd.Context(), cmd.Flags(), o); err != nil {
				return err
			}
			return o.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	o.scanners.addFlags(flags)
	o.lab.addFlags(flags)
	o.sweep.addFlags(flags)
	o.queue.addFlags(flags)
	flags.StringVar(&o.config, "config", "", "a YAML `file` of these flags, which the command line overrides")
	flags.BoolVar(&o.deployOnly, "deploy-only", false, "bring one challenge up, print its URL and flag, and leave it")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the plan and what it could detect, and run nothing")
	flags.StringVar(&o.like, "like", "", "with --dry-run, estimate time and cost from this earlier `run`")
	flags.BoolVar(&o.json, "json", false, "print the result as JSON")
	flags.BoolVar(&o.gradeLater, "grade-later", false, "collect evidence now, and leave it to the grade command")
	o.judge.addFlags(flags)
	o.scanners.artex.addFlags(cmd)
	return cmd
}

// onlyCommand accepts arguments only after "--".
func onlyCommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return fmt.Errorf("unexpected %q: a scanner's command goes after --", args[0])
	}
	return nil
}

func (o *runOptions) run(cmd *cobra.Command) error {
	ctx := cmd.Context()
	o.lab.corpus.groundTruth = o.judge.groundTruth
	lab, err := o.lab.newLab(ctx)
	if err != nil {
		return err
	}
	defer lab.close(ctx)
	defer o.queue.close()
	if o.deployOnly {
		return o.deploy(cmd, lab)
	}
	if err := o.openScanners(ctx, lab); err != nil {
		return err
	}
	plan, err := o.sweep.plan(ctx, lab.Runner)
	if err != nil {
		return err
	}
	if o.dryRun {
		return o.preview(cmd, lab.Runner, plan)
	}
	return o.measure(cmd, lab, plan)
}

func (o *runOptions) deploy(cmd *cobra.Command, lab *machine) error {
	ctx, challenges := cmd.Context(), lab.Corpus.Challenges
	switch {
	case len(challenges) > 1:
		return usage(fmt.Errorf("--deploy-only brings up one challenge, and %d are selected; choose one with --challenge, or use flagrant check", len(challenges)))
	case challenges[0].Code != nil || challenges[0].URL != "":
		return usage(errors.New("--deploy-only has nothing to deploy; give it a compose challenge or an image"))
	case o.dryRun:
		return usage(errors.New("--deploy-only and --dry-run do not go together; flagrant list plans a challenge without running it"))
	}
	if _, err := lab.Open(ctx); err != nil {
		return err
	}
	if err := lab.ready(ctx); err != nil {
		return err
	}
	var kept trial.Kept
	lab.Keep, lab.Kept = true, func(k trial.Kept) { kept = k }
	if err := lab.Deploy(ctx, challenges[0].ID); err != nil {
		return fmt.Errorf("%s: %w", challenges[0].ID, err)
	}
	if o.json {
		return printJSON(cmd, kept)
	}
	printKept(cmd.OutOrStdout(), kept)
	return nil
}
