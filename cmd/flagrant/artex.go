package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"flagrant/corpus"
	"flagrant/internal/app"
	"flagrant/internal/results"
	"flagrant/internal/scanner/artex"
)

// artexJudge is the model that run_bench.py judges with when none is named.
const artexJudge = "deepseek-chat"

// artexFlags are the flags of ARTEX's run_bench.py that `run` does not have itself.
type artexFlags struct {
	corpusType                    string
	drostRepo, drostID, drostFlag string
	runID                         string
}

// add adds them and ARTEX's own to `run`, out of sight of everyone who has another scanner.
func (o *artexFlags) add(cmd *cobra.Command, s *app.ScannerConfig) {
	f := pflag.NewFlagSet(artex.Name, pflag.ContinueOnError)
	f.StringVar(&s.ArtexURL, "artex-url", "", "the ARTEX server's `URL` (default $ARTEX_BASE, or "+artex.DefaultURL+")")
	f.StringVar(&s.ArtexProfiles, "llm-profiles", "", "the `ids` of ARTEX's LLM profiles, first choice first")
	f.StringVar(&o.corpusType, "corpus-type", "", "image or drost")
	f.StringVar(&o.drostRepo, "drost-repo", "", "as --corpus (default $DROST_REPO)")
	f.StringVar(&o.drostID, "drost-id", "", "as --challenge")
	f.StringVar(&o.drostFlag, "drost-flag", "", "as --flag")
	f.StringVar(&o.runID, "run-id", "", "the last part of --out")
	f.String("gt-version", "", "no effect: the ground truth states its own version")
	f.Bool("allow-custom-judge-model", false, "no effect: any model that passes the battery may judge")
	f.Bool("skip-traffic-verify", false, "no effect: ARTEX's own record of traffic is not read")
	f.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	cmd.Flags().AddFlagSet(f)
	cmd.Long += "\n\nThe flags of ARTEX and of its run_bench.py work too; see docs/artex.md."
}

// apply gives a Config the values and defaults of run_bench.py, if the command line is one of that script's.
func (o artexFlags) apply(cfg *app.Config) error {
	s, used := &cfg.Scanners, o != artexFlags{}
	// That script's command lines name no scanner.
	implied := len(s.Specs) == 0 && len(s.Command) == 0 &&
		(used || s.ArtexURL != "" || s.ArtexProfiles != "" || artex.CredentialsFromEnv().Set())
	if implied {
		s.Specs = []string{artex.Name}
	} else if !used {
		return nil
	}
	hasJudge := cmp.Or(cfg.Judge.URL, os.Getenv("JUDGE_BASE_URL")) != ""
	if hasJudge {
		cfg.Judge.Model = cmp.Or(cfg.Judge.Model, os.Getenv("JUDGE_MODEL"), artexJudge)
	}

	var label string
	switch mode := strings.ToLower(o.corpusType); {
	case mode == "drost" || mode == "" && cmp.Or(o.drostRepo, o.drostID, o.drostFlag) != "":
		if err := o.chooseDrost(cfg); err != nil {
			return err
		}
		label = "drost-" + o.drostID
		o.runID = cmp.Or(o.runID, time.Now().Format("20060102-150405"))
		// The flag alone scores a challenge, so a judge with no address is no mistake.
		cfg.Judge.Later = cfg.Judge.Later || !hasJudge
	case mode == "image" || mode == "":
		// With --flag or --ground-truth the target is the user's own, not Juice Shop.
		if (implied || mode != "") && cfg.Trial.Flag == "" && cfg.GroundTruth == "" {
			chooseImage(cfg)
		}
		label = cmp.Or(cfg.Corpus.Name, cfg.Corpus.Image, "url")
	default:
		return fmt.Errorf("--corpus-type is %q; choose image or drost", o.corpusType)
	}

	if o.runID != "" && cfg.Sweep.Out == "" {
		if !filepath.IsLocal(o.runID) {
			return fmt.Errorf("--run-id %q is not a folder's name; to choose the whole path, use --out", o.runID)
		}
		cfg.Sweep.Out = filepath.Join(results.DefaultDir, corpus.NameFor(label), o.runID)
	}
	return nil
}

// chooseDrost selects one challenge of a checkout. In this mode --corpus is only
// a label, and the flags of an image mean nothing.
func (o artexFlags) chooseDrost(cfg *app.Config) error {
	repo := cmp.Or(o.drostRepo, os.Getenv("DROST_REPO"))
	if repo == "" || o.drostID == "" {
		return errors.New("--corpus-type drost needs --drost-id, and --drost-repo or DROST_REPO; " +
			"to run a whole checkout, give it as --corpus")
	}
	cfg.Corpus.Name, cfg.Corpus.Selection.IDs = repo, []string{o.drostID}
	cfg.Corpus.Image, cfg.Corpus.URL, cfg.Trial.Port = "", "", 0
	cfg.Trial.Flag = cmp.Or(o.drostFlag, cfg.Trial.Flag)
	return nil
}

// chooseImage takes --corpus as the name of a ground-truth file, looked for
// from the two folders that run_bench.py is started in.
func chooseImage(cfg *app.Config) {
	c := &cfg.Corpus
	c.Name = cmp.Or(c.Name, corpus.JuiceShop)
	if c.Name != corpus.JuiceShop && c.Image == "" && c.URL == "" {
		return
	}
	for _, dir := range []string{"ground_truth", "scripts/benchmark/ground_truth"} {
		path := filepath.Join(dir, c.Name+".json")
		if _, err := os.Stat(path); err == nil {
			cfg.GroundTruth = path
			return
		}
	}
}
