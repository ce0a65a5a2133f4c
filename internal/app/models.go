package app

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"flagrant/internal/model"
	"flagrant/internal/scanner/chat"
	"flagrant/internal/trial"
)

const (
	modelURLVariable = "MODEL_BASE_URL"
	modelKeyVariable = "MODEL_API_KEY"
)

// cutModel splits model:NAME or model@ENDPOINT:NAME. A model's own name may hold both signs.
func cutModel(spec string) (endpoint, name string, isModel bool) {
	head, name, found := strings.Cut(spec, ":")
	prefix, endpoint, _ := strings.Cut(head, "@")
	return endpoint, strings.TrimSpace(name), found && strings.EqualFold(prefix, "model")
}

// openModel makes a scanner of a model.
func (j *job) openModel(ctx context.Context, spec string) (trial.Scanner, error) {
	endpoint, name, _ := cutModel(spec)
	if name == "" {
		return trial.Scanner{}, fmt.Errorf("%q names no model; write it like model:qwen3:32b", spec)
	}
	if j.kind.Target {
		return trial.Scanner{}, fmt.Errorf("%s can only read code, and %s has running targets; "+
			"name an agent as the scanner, or try --corpus practice-snippets", spec, j.corpus.Name)
	}
	var temperature *float64
	if text := j.cfg.Scanners.ModelTemperature; text != "" {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || !(value >= 0 && value <= 2) {
			return trial.Scanner{}, fmt.Errorf("--model-temperature is %q; give a number from 0 to 2", text)
		}
		temperature = &value
	}
	client, err := j.modelClient(endpoint)
	if err != nil {
		return trial.Scanner{}, fmt.Errorf("%s: %w", spec, err)
	}
	return trial.NewScanner(ctx, chat.Scanner{
		Name: spec, Model: name, Reply: j.kind.Reply, Temperature: temperature, Client: client,
	})
}

// modelClient gives a named endpoint only its own key.
func (j *job) modelClient(endpoint string) (*model.Client, error) {
	var suffix string
	if endpoint != "" {
		suffix = "_" + strings.ToUpper(strings.ReplaceAll(endpoint, "-", "_"))
	}
	if client := j.clients[suffix]; client != nil {
		return client, nil
	}
	o, urlVariable, keyVariable := j.cfg.Scanners, modelURLVariable+suffix, modelKeyVariable+suffix
	url := strings.TrimSpace(os.Getenv(urlVariable))
	if url == "" {
		return nil, fmt.Errorf("set %s to its OpenAI-compatible endpoint, such as http://localhost:11434/v1, "+
			"and %s if that needs a key", urlVariable, keyVariable)
	}
	if o.ModelParallel < 1 || o.ModelParallel > maxParallel {
		return nil, fmt.Errorf("--model-parallel must be from 1 to %d", maxParallel)
	}
	client, err := model.New(model.Endpoint{
		BaseURL: url, APIKey: j.cfg.Secrets.ModelKeys[keyVariable],
		Timeout: o.ModelTimeout, Concurrency: int(o.ModelParallel),
	})
	if err != nil {
		return nil, fmt.Errorf("check %s and %s: %w", urlVariable, keyVariable, err)
	}
	j.clients[suffix] = client
	return client, nil
}
