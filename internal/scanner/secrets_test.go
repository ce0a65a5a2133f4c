package scanner_test

import (
	"slices"
	"strings"
	"testing"

	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
)

func stamp(t *testing.T, file scanner.File) scanner.Profile {
	t.Helper()
	profile, err := file.Profile("")
	testkit.Must(t, err)
	return profile
}

func TestSecretsInArgumentsAreFoundAndLeaveTheDigestAlone(t *testing.T) {
	for _, command := range []string{
		"--api-key|SECRET", "--token=SECRET", "-password|SECRET", "--apiKey|SECRET", "--cookie|SECRET",
		"-H|Authorization: Bearer SECRET", "--header=X-Api-Key: SECRET", "-HAuthorization: Basic SECRET",
		"MY_TOKEN=SECRET|tool", "-u|me:SECRET", "https://a.test/v1?key=SECRET&x=1", "--proxy=http://me:SECRET@a.test",
		"-c|tool --verbose --api-key 'SECRET' $FLAGRANT_URL", `-c|curl -H "Authorization: Bearer SECRET" "$1"`,
		"sk-SECRET", "--llm|some-model,ghp_SECRET",
		`--config|{"model": "m", "api_key":"SECRET"}`, `-c|tool --config "{\"token\": \"SECRET\"}"`,
		"--config|{api_key: SECRET, size: 1}", "--set|llm.api_key=SECRET,llm.size=1", "--env=API_KEY=SECRET",
		"-d|user=a&password=SECRET&x=1", "-c|tool -v --api-key2 SECRET", "--tokens|SECRET",
	} {
		var digests []string
		for _, secret := range []string{"Zq7Lm2Xv9Rt4Kw8Np3Hs6J", "another0key1of2some3length"} {
			args := strings.Split("sh|"+strings.ReplaceAll(command, "SECRET", secret), "|")
			profile := stamp(t, scanner.FromCommand(args))
			digests = append(digests, profile.Stamp.Digest)
			if !slices.ContainsFunc(profile.Secrets, func(s string) bool { return strings.HasSuffix(s, secret) }) {
				t.Errorf("%s: the secret is not found", command)
			}
		}
		if digests[0] != digests[1] {
			t.Errorf("%s: the secret changes the digest", command)
		}
	}
}

func TestOtherArgumentsAreNotSecrets(t *testing.T) {
	t.Chdir(testkit.Files{"id_scanner": "x"}.Dir(t))
	inherited := stamp(t, scanner.FromCommand([]string{"sh"})).Secrets
	for _, command := range []string{
		"--max-tokens|200000", "--max-token=200000", "--token-limit|200000", "--sort-key|severity", "--auth|digest",
		"--no-auth|target.example", "--key|id_scanner", "--token|--verbose", "--auth|{url}", "-u|{url}",
		"-u|localhost:8080/index", "--auth-type=bearer-like", `-c|tool --api-key "$MY_KEY" --token=$(cat t)`,
		`-c|curl -H "Authorization: Bearer $MY_KEY"`, "-H|Accept: application/json", "ssh://deployer@a.test",
		`--config|{"max_tokens": 200000, "auth": {"type": "digest"}, "auth": "disabled"}`, "--passwords|/none/words.txt",
		"--prompt|Find the secret: look everywhere", "-d|user=a&sort_key=severity",
	} {
		secrets := stamp(t, scanner.FromCommand(strings.Split("sh|"+command, "|"))).Secrets
		found := slices.DeleteFunc(secrets, func(s string) bool { return slices.Contains(inherited, s) })
		if len(found) > 0 {
			t.Errorf("%s: got %q", command, found)
		}
	}
}

func TestCredentialsInInheritedURLsAreSecrets(t *testing.T) {
	t.Setenv("SOME_ENDPOINT", "https://a.test/v1?alt=sse-stream&key=in%2Fthe-query")
	t.Setenv("SOME_REMOTE", "https://t0ken-as-user@a.test/repo.git")
	secrets := stamp(t, scanner.FromCommand([]string{"sh"})).Secrets
	for value, want := range map[string]bool{"in/the-query": true, "t0ken-as-user": true, "sse-stream": false} {
		if slices.Contains(secrets, value) != want {
			t.Errorf("%q: want secret %v", value, want)
		}
	}
}

func TestInheritedCredentialsAreKnownWithANumberOrInThePlural(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY2", "API_TOKENS", "APP_SECRETS", "DB_PWD", "AZURE_CREDENTIAL"} {
		t.Setenv(name, "value-of-"+name)
		if !slices.Contains(stamp(t, scanner.FromCommand([]string{"sh"})).Secrets, "value-of-"+name) {
			t.Errorf("%s is no secret", name)
		}
	}
}

// Stored runs hold these digests.
func TestDigestsStayTheSame(t *testing.T) {
	t.Setenv("STRIX_LLM", "some/model")
	t.Setenv("STRIX_DEDUPE_MODEL", "")
	t.Setenv("AGENT_MAX_TOKENS", "200000")
	got := map[string]string{}
	for _, name := range scanner.Builtins() {
		got[name] = stamp(t, builtin(t, name)).Stamp.Digest
	}
	got["a file"] = stamp(t, load(t, testkit.Files{
		"scanner.yaml": "command: [sh, scan.sh, --prompt, p.txt, --max, 200000]\nenv: [AGENT_MAX_TOKENS]",
		"scan.sh":      "true", "p.txt": "look",
	})).Stamp.Digest
	for name, want := range map[string]string{
		"a file":  "bf75f7a892bd6e6a",
		"crawler": "8dc09233d4b72868",
		"nuclei":  "dc4aba64c4513fd6",
		"sqlmap":  "9ef932a5ada7c896",
		"strix":   "326b71e505f5d9cc",
		"wapiti":  "00323f30ec7a770b",
		"zap":     "4a47ec7bfe0b9ecf",
	} {
		if !strings.HasPrefix(got[name], "sha256:"+want) {
			t.Errorf("%s: got %s, want %s", name, got[name], want)
		}
	}
}
