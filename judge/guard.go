package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Independent refuses a judge that is one of the scanner's models, unless the
// user allowed it. After Admit it also knows the names that the endpoint
// answers under. Any model can be served under any name, so this catches
// mistakes and proves nothing.
func (j *Judge) Independent(scannerModels []string) error {
	if own, tested := j.selfJudge(scannerModels); own != "" && !j.config.AllowSelf {
		return fmt.Errorf("the judge %q is the model under test, %q: choose another --judge-model, "+
			"or pass --allow-self-judge, which is stamped on the grades", own, tested)
	}
	return nil
}

func (j *Judge) names() []string { return append([]string{j.config.Model}, j.admission.ServedAs...) }

func (j *Judge) selfJudge(scannerModels []string) (own, tested string) {
	for _, tested := range splitNames(scannerModels) {
		for _, own := range j.names() {
			if sameModel(own, tested) {
				return own, tested
			}
		}
	}
	return "", ""
}

func (j *Judge) sharedFamily(scannerModels []string) string {
	for _, tested := range splitNames(scannerModels) {
		for _, own := range j.names() {
			if f := family(own); f != "" && f == family(tested) {
				return f
			}
		}
	}
	return ""
}

// splitNames splits lists that were typed as one name, and sorts the names.
func splitNames(models []string) (names []string) {
	for name := range strings.SplitSeq(strings.Join(models, ","), ",") {
		name = strings.TrimSpace(name)
		if name != "" {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

// A modelName is what is left of a name without provider, date and packaging.
// Vendors disagree on word order, so the words are sorted.
type modelName struct{ words, version, size string }

type namePatterns struct{ packaging, date, size, token *regexp.Regexp }

var patterns = sync.OnceValue(func() namePatterns {
	return namePatterns{
		packaging: regexp.MustCompile(`-v\d+(:\d+|@.*)$|@.*|\[.*\]|\.gguf$|` +
			`[-_.:](i?q\d(_[a-z0-9]+)*|b?fp?\d+|int\d)\b`),
		date:  regexp.MustCompile(`[-_:](20\d\d[-_]?\d\d[-_]?\d\d|\d\d-20\d\d|[01]\d-[0-3]\d|\d{6}|\d{4}|00\d)\b`),
		size:  regexp.MustCompile(`[-_: ]\d+(\.\d+)?b\b`),
		token: regexp.MustCompile(`\pL+|\d+`),
	}
})

// noise are the words of providers, routes and release channels.
const noise = " model openai azure anthropic bedrock vertex google meta ollama openrouter us eu apac global" +
	" latest preview exp beta free nitro floor online thinking instruct it chat gguf awq "

func parseName(name string) modelName {
	p := patterns()
	name = strings.ToLower(strings.TrimSpace(name))
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = p.date.ReplaceAllString(p.packaging.ReplaceAllString(name, ""), "")
	if name == "deepseek-v4-flash" || name == "deepseek-v4-pro" {
		name = "deepseek-flash" // one model serves all three names
	}
	size := strings.TrimLeft(p.size.FindString(name), "-_: ")
	var words, numbers []string
	for _, token := range p.token.FindAllString(p.size.ReplaceAllString(name, ""), -1) {
		if token[0] <= '9' {
			numbers = append(numbers, token)
		} else if !strings.Contains(noise, " "+token+" ") {
			words = append(words, strings.Replace(token, "chatgpt", "gpt", 1))
		}
	}
	if len(words)+len(numbers) == 0 {
		return modelName{words: name}
	}
	slices.Sort(words)
	version := strings.TrimSuffix(strings.Join(numbers, "."), ".0")
	return modelName{strings.Join(slices.Compact(words), " "), version, size}
}

// sameModel takes a name without a size for any size, as Ollama's "latest" may be.
func sameModel(a, b string) bool {
	x, y := parseName(a), parseName(b)
	return x.words == y.words && x.version == y.version && (x.size == y.size || x.size == "" || y.size == "")
}

func family(name string) string {
	for word := range strings.FieldsSeq(parseName(name).words) {
		switch word {
		case "claude", "command", "deepseek", "gemini", "glm", "gpt", "grok", "kimi",
			"llama", "minimax", "mistral", "nova", "phi", "qwen":
			return word
		case "o", "codex":
			return "gpt"
		case "haiku", "sonnet", "opus":
			return "claude"
		case "gemma":
			return "gemini"
		case "mixtral", "codestral", "devstral", "magistral":
			return "mistral"
		}
	}
	return ""
}
