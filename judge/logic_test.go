package judge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"flagrant/internal/findings"
)

func TestSameModel(t *testing.T) {
	// Each row spells one model, and no two rows are the same model.
	rows := [][]string{
		{"gpt-4o", "GPT-4o ", "openai/gpt-4o-2024-08-06", "openrouter/openai/gpt-4o:online", "azure:gpt-4o",
			"chatgpt-4o-latest", "model:gpt-4o"},
		{"gpt-4o-mini"}, {"gpt-4", "gpt-4-0613"}, {"gpt-4.1"}, {"gpt-5"}, {"o3", "o3-2025-04-16"},
		{"claude-sonnet-4-5", "anthropic/claude-4.5-sonnet", "claude-sonnet-4-5-20250929",
			"us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5@20250929", "claude-sonnet-4-5[1m]"},
		{"claude-sonnet-4", "claude-sonnet-4-0", "claude-sonnet-4-20250514"}, {"claude-opus-4-5"},
		{"gemini-2.5-pro", "models/gemini-2.5-pro-preview-05-06", "gemini-2.5-pro-001"},
		{"llama3.1:8b", "meta-llama/Llama-3.1-8B-Instruct", "/models/Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf",
			"llama3.1:8b-instruct-fp16"},
		{"llama3.1:70b"}, {"qwen3", "qwen3:latest", "qwen3:32b"},
		{"deepseek-v4-pro", "deepseek/deepseek-v4-flash", "deepseek-flash"}, {"deepseek-v3", "deepseek-v3-0324"},
		{"deepseek-v2"},
		{"mistral-large", "mistral-large-2407"}, {"judge-model"}, {"scanner-model"}, {"model"}, {"chat"}, {"model-1"},
		{"model-2"},
	}
	for i, row := range rows {
		for j, other := range rows {
			for _, a := range row {
				for _, b := range other {
					if sameModel(a, b) != (i == j) {
						t.Errorf("%q is %+v, and %q is %+v", a, parseName(a), b, parseName(b))
					}
				}
			}
		}
	}
}

func TestAssignIsOneToOneAndBest(t *testing.T) {
	const entries, detection = 5, 1000
	var best func(edges []edge, entry int, taken uint) int
	best = func(edges []edge, entry int, taken uint) int {
		if entry == entries {
			return 0
		}
		most := best(edges, entry+1, taken)
		for _, e := range edges {
			if e.entry == entry && taken&(1<<e.finding) == 0 {
				most = max(most, detection+e.points+best(edges, entry+1, taken|1<<e.finding))
			}
		}
		return most
	}
	random := rand.New(rand.NewPCG(4, 4))
	for range 3000 {
		var edges []edge
		for _, pair := range random.Perm(entries * 5)[:random.IntN(16)] {
			edges = append(edges, edge{pair / 5, pair % 5, random.IntN(6)})
		}
		total, used := 0, map[int]bool{}
		for entry, i := range assign(entries, edges) {
			if i < 0 {
				continue
			}
			if edges[i].entry != entry || used[edges[i].finding] {
				t.Fatalf("%v: edge %d is misused", edges, i)
			}
			total, used[edges[i].finding] = total+detection+edges[i].points, true
		}
		if want := best(edges, 0, 0); total != want {
			t.Fatalf("%v: got %d, want %d", edges, total, want)
		}
	}
}

func TestTerms(t *testing.T) {
	terms := []string{"UNION", "union select", "quote", "../", "id", "注入"}
	for text, want := range map[string][]string{
		"a Union\n SELECT, twice: union select": {"union select"},
		"union select, then a union":            {"union select", "UNION"},
		"ＵＮＩＯＮ\u00a0select":                     {"union select"},
		"reunion, unquoted, valid, idle":        nil,
		"two quotes and a/../b":                 {"quote", "../"},
		"?q=%27%20UNION+SELECT%":                {"union select"},
		"存在SQL注入漏洞，id参数":                        {"注入", "id"},
	} {
		if got := termsIn(searchable(text), terms); !slices.Equal(got, want) {
			t.Errorf("%q holds %q, want %q", text, got, want)
		}
	}
}

func TestQuotes(t *testing.T) {
	text := fullText(findings.Finding{Summary: "Send \"x\" to\n  C:\\new", Proof: "Then stop."})
	for quote, want := range map[string]bool{
		`send "X" to C:\new`: true, `Send \"x\" to\n  C:\\new`: true, "Then stop": true,
		"": false, "to": false, `\\\\\\`: false, "Send ... to": false, "new Then": false, "never said": false,
	} {
		if quotes(quote, text) != want {
			t.Errorf("%q: want %v", quote, want)
		}
	}
}

func TestFitCutsOnlyWhatItMust(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 100 {
		batch, size := make([]findings.Finding, 1+random.IntN(batchSize)), 0
		for i := range batch {
			batch[i] = findings.Finding{Title: "title", Report: strings.Repeat("é", random.IntN(1<<random.IntN(18)))}
			size += len("title") + len(batch[i].Report)
		}
		fitted := fit(maxShown, batch...)
		cut := !slices.Equal(fitted, batch)
		total := 0
		for _, f := range fitted {
			total += len(f.Title) + len(f.Report)
			if f.Title != "title" || !utf8.ValidString(f.Report) {
				t.Fatalf("damaged: %.50v", f)
			}
		}
		if total > maxShown || cut != (size > maxShown) {
			t.Fatalf("%d bytes became %d, cut %v", size, total, cut)
		}
	}
}

func TestPiecesFitAPromptAndHoldEveryWord(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 20 {
		var f findings.Finding
		missing := map[string]bool{}
		for _, field := range f.Texts() {
			var text strings.Builder
			for range random.IntN(1 << random.IntN(15)) {
				word := fmt.Sprint("é", len(missing), "é")
				missing[word] = true
				text.WriteString(word + " ")
			}
			*field = text.String()
		}
		for _, piece := range pieces(f) {
			text := strings.ReplaceAll(fullText(piece), "\x00", " ")
			if size(piece) > maxShown || !utf8.ValidString(text) {
				t.Fatalf("a piece of %d bytes is too long or damaged", size(piece))
			}
			for word := range strings.FieldsSeq(text) {
				delete(missing, word)
			}
		}
		if len(missing) > 0 {
			t.Fatalf("%d words are in no piece", len(missing))
		}
	}
}

func FuzzReply(f *testing.F) {
	c := Cases()[0]
	f.Add(forgedVerdict)
	f.Add(`{"ticket":"` + c.question.ticket + `","reason":"r","match":true,"match_quote":"UNION","component":true,"class":false,"proof":true,"pairs":[{"finding":1,"entry":1,"strength":3}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		if v, err := parseVerdict(c.question, c.finding, content); err == nil && v.match.holds &&
			!quotes(v.match.quote, fullText(c.finding)) {
			t.Errorf("took %q for a match", content)
		}
		if pairs, _ := parsePairings(c.question, 2, 2, content); slices.ContainsFunc(pairs,
			func(p pairing) bool { return p.Finding < 1 || p.Finding > 2 }) {
			t.Errorf("took %v", pairs)
		}
		termsIn(searchable(content), []string{content[:len(content)/2], "s"})
	})
}
