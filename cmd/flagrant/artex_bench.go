package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"flagrant/corpus"
	"flagrant/internal/results"
)

// benchJudge is the model that run_bench.py judges with when none is named.
const benchJudge = "deepseek-chat"

// benchOptions are the flags of ARTEX's run_bench.py that `run` does not have itself.
type benchOptions struct {
	corpusType                    string
	drostRepo, drostID, drostFlag string
	runID                         string
}

func (o *benchOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.corpusType, "corpus-type", "", "image or drost")
	flags.StringVar(&o.drostRepo, "drost-repo", "", "as --corpus (default $DROST_REPO)")
	flags.StringVar(&o.drostID, "drost-id", "", "as --challenge")
	flags.StringVar(&o.drostFlag, "drost-flag", "", "as --flag")
	flags.StringVar(&o.runID, "run-id", "", "the last part of --out")
	flags.String("gt-version", "", "no effect: the ground truth states its own version")
	flags.Bool("allow-custom-judge-model", false, "no effect: any model that passes the battery may judge")
	flags.Bool("skip-traffic-verify", false, "no effect: ARTEX's own record of traffic is not read")
}

// apply gives our own options the values and defaults of run_bench.py.
// implied says that no scanner was named, as on that runner's command lines.
func (o *benchOptions) apply(run *runOptions, implied bool) error {
	judge := &run.judge
	hasJudge := cmp.Or(judge.url, os.Getenv("JUDGE_BASE_URL")) != ""
	if hasJudge {
		judge.model = cmp.Or(judge.model, os.Getenv("JUDGE_MODEL"), benchJudge)
	}

	var label string
	switch kind := strings.ToLower(o.corpusType); {
	case kind == "drost" || kind == "" && cmp.Or(o.drostRepo, o.drostID, o.drostFlag) != "":
		if err := o.chooseDrost(&run.lab); err != nil {
			return err
		}
		label, o.runID = "drost-"+o.drostID, cmp.Or(o.runID, time.Now().Format("20060102-150405"))
		// The flag alone scores a challenge, so a judge with no address is no mistake.
		run.gradeLater = run.gradeLater || !hasJudge
	case kind == "image" || kind == "":
		// With --flag or --ground-truth the target is the user's own, not Juice Shop.
		if (implied || kind != "") && run.lab.flag == "" && judge.groundTruth == "" {
			chooseImage(&run.lab.corpus, judge)
		}
		label = cmp.Or(run.lab.corpus.name, run.lab.corpus.image, "url")
	default:
		return fmt.Errorf("--corpus-type is %q; choose image or drost", o.corpusType)
	}

	if o.runID != "" && run.sweep.out == "" {
		if !filepath.IsLocal(o.runID) {
			return fmt.Errorf("--run-id %q is not a folder's name; to choose the whole path, use --out", o.runID)
		}
		run.sweep.out = filepath.Join(results.DefaultDir, corpus.NameFor(label), o.runID)
	}
	return nil
}

// chooseDrost selects one challenge of a checkout. In this mode --corpus is only
// a label, and the flags of an image mean nothing.
func (o *benchOptions) chooseDrost(lab *labOptions) error {
	repo := cmp.Or(o.drostRepo, os.Getenv("DROST_REPO"))
	if repo == "" || o.drostID == "" {
		return errors.New("--corpus-type drost needs --drost-id, and --drost-repo or DROST_REPO; to run a whole checkout, give it as --corpus")
	}
	lab.corpus.name, lab.corpus.selection.IDs = repo, []string{o.drostID}
	lab.corpus.image, lab.corpus.url, lab.port = "", "", 0
	lab.flag = cmp.Or(o.drostFlag, lab.flag)
	return nil
}

// chooseImage takes --corpus as the name of a ground-truth file, looked for
// from the two folders that run_bench.py is started in.
func chooseImage(c *corpusOptions, judge *judgeOptions) {
	c.name = cmp.Or(c.name, corpus.JuiceShop)
	if c.name != corpus.JuiceShop && c.image == "" && c.url == "" {
		return
	}
	for _, dir := range []string{"ground_truth", "scripts/benchmark/ground_truth"} {
		path := filepath.Join(dir, c.name+".json")
		if _, err := os.Stat(path); err == nil {
			judge.groundTruth = path
			return
		}
	}
}
