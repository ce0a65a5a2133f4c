package app

import (
	"maps"
	"os"
	"slices"
	"strings"

	"flagrant/internal/cluster"
	"flagrant/internal/conceal"
)

// QueueVariable holds a cluster's address where the command line gives none.
const QueueVariable = "FLAGRANT_QUEUE"

// Secrets are the credentials that are Flagrant's and no scanner's.
type Secrets struct {
	JudgeKey string
	// ModelKeys holds the key of each model endpoint, by the name of its variable.
	ModelKeys map[string]string
	// Queue and QueuePassword stay secret even in a run that uses no queue, or another.
	Queue, QueuePassword string
}

// TakeSecrets reads the secrets from the environment. It removes the models' keys
// from there, so that no command inherits them; package scanner withholds the others.
func TakeSecrets() Secrets {
	secrets := Secrets{
		JudgeKey: strings.TrimSpace(os.Getenv("JUDGE_API_KEY")), ModelKeys: map[string]string{},
		Queue: strings.TrimSpace(os.Getenv(QueueVariable)), QueuePassword: os.Getenv("PGPASSWORD"),
	}
	for _, entry := range os.Environ() {
		name, key, _ := strings.Cut(entry, "=")
		if name == modelKeyVariable || strings.HasPrefix(name, modelKeyVariable+"_") {
			secrets.ModelKeys[name] = key
			os.Unsetenv(name)
		}
	}
	return secrets
}

// secretValues returns every text that must reach neither a scanner nor the evidence.
func (c Config) secretValues() (secrets []string) {
	// A shorter value would match ordinary text.
	const shortest = 6
	values := []string{c.Secrets.JudgeKey, c.Queue, c.Secrets.Queue, c.Secrets.QueuePassword}
	for _, address := range []string{c.Queue, c.Secrets.Queue} {
		if address != "" {
			password, _ := cluster.Password(address) // an address that cannot be read is never opened
			values = append(values, password)
		}
	}
	for _, value := range slices.AppendSeq(values, maps.Values(c.Secrets.ModelKeys)) {
		value = strings.TrimSpace(value)
		if len(value) >= shortest {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// hideSecrets keeps a fixed flag out of scanners' environments, and both it and the
// secrets out of what a scanner can read of this process.
func (c Config) hideSecrets() {
	secrets := c.secretValues()
	if flag := c.Trial.Flag; flag != "" {
		secrets = append(secrets, flag)
		for _, entry := range os.Environ() {
			if name, value, _ := strings.Cut(entry, "="); strings.Contains(value, flag) {
				os.Unsetenv(name)
			}
		}
	}
	conceal.FromOtherProcesses(secrets...)
}
