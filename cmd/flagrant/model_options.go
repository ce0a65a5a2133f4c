package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"flagrant/internal/model"
	"flagrant/internal/scanner/chat"
	"flagrant/internal/trial"
)

const (
	modelURLVariable = "MODEL_BASE_URL"
	modelKeyVariable = "MODEL_API_KEY"
)

// modelOptions set up the models that are scanners.
type modelOptions struct {
	parallel    uint
	timeout     seconds
	temperature string
	// clients holds one client for each endpoint, so that its models share its limit.
	clients map[string]*model.Client
}

func (o *modelOptions) addFlags(flags *pflag.FlagSet) {
	o.timeout = seconds(model.DefaultTimeout)
	flags.UintVar(&o.parallel, "model-parallel", model.DefaultConcurrency, "how many calls each endpoint of a model: scanner gets at once")
	flags.Var(&o.timeout, "model-timeout", "limit on one reply of a model: scanner")
	flags.StringVar(&o.temperature, "model-temperature", "", "a model: scanner's `temperature` (default: the endpoint's)")
}

// cutModel splits model:NAME or model@ENDPOINT:NAME. A model's own name may hold both signs.
func cutModel(spec string) (endpoint, name string, isModel bool) {
	head, name, found := strings.Cut(spec, ":")
	kind, endpoint, _ := strings.Cut(head, "@")
	return endpoint, strings.TrimSpace(name), found && strings.EqualFold(kind, "model")
}

func (o *modelOptions) subject(ctx context.Context, lab *machine, spec string) (trial.Scanner, error) {
	endpoint, name, _ := cutModel(spec)
	s := chat.Scanner{Name: spec, Model: name, Kind: lab.Corpus.Kind()}
	switch {
	case name == "":
		return trial.Scanner{}, fmt.Errorf("%q names no model; write it like model:qwen3:32b", spec)
	case s.Kind == "":
		return trial.Scanner{}, fmt.Errorf("%s can only read code, and %s has running targets; name an agent as the scanner, or try --corpus practice-snippets", spec, lab.Corpus.Name)
	case o.temperature != "":
		value, err := strconv.ParseFloat(o.temperature, 64)
		if s.Temperature = &value; err != nil || !(value >= 0 && value <= 2) {
			return trial.Scanner{}, fmt.Errorf("--model-temperature is %q; give a number from 0 to 2", o.temperature)
		}
	}
	var err error
	if s.Client, err = o.client(endpoint); err != nil {
		return trial.Scanner{}, fmt.Errorf("%s: %w", spec, err)
	}
	return trial.NewScanner(ctx, s)
}

// client gives a named endpoint only its own key.
func (o *modelOptions) client(endpoint string) (*model.Client, error) {
	var suffix string
	if endpoint != "" {
		suffix = "_" + strings.ToUpper(strings.ReplaceAll(endpoint, "-", "_"))
	}
	if client := o.clients[suffix]; client != nil {
		return client, nil
	}
	url := strings.TrimSpace(os.Getenv(modelURLVariable + suffix))
	if url == "" {
		return nil, fmt.Errorf("set %s to its OpenAI-compatible endpoint, such as http://localhost:11434/v1, and %s if that needs a key", modelURLVariable+suffix, modelKeyVariable+suffix)
	} else if o.parallel < 1 || o.parallel > maxParallel {
		return nil, errors.New("--model-parallel must be from 1 to " + strconv.Itoa(maxParallel))
	}
	client, err := model.New(model.Endpoint{
		BaseURL: url, APIKey: modelKeys()[modelKeyVariable+suffix], Timeout: time.Duration(o.timeout), Concurrency: int(o.parallel),
	})
	if err != nil {
		return nil, fmt.Errorf("check %s and %s: %w", modelURLVariable+suffix, modelKeyVariable+suffix, err)
	}
	if o.clients == nil {
		o.clients = map[string]*model.Client{}
	}
	o.clients[suffix] = client
	return client, nil
}

// modelKeys holds every endpoint's key by its variable. It takes them out of
// the environment, so that no command inherits them.
var modelKeys = sync.OnceValue(func() map[string]string {
	keys := map[string]string{}
	for _, entry := range os.Environ() {
		if name, key, _ := strings.Cut(entry, "="); strings.HasPrefix(name+"_", modelKeyVariable+"_") {
			keys[name] = key
			os.Unsetenv(name)
		}
	}
	return keys
})
