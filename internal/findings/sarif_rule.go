package findings

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type sarifTool struct {
	Driver     sarifComponent         `json:"driver"`
	Extensions listOf[sarifComponent] `json:"extensions"`
}

type sarifComponent struct {
	Name     text                    `json:"name"`
	Rules    listOf[sarifRule]       `json:"rules"`
	Messages map[string]sarifMessage `json:"globalMessageStrings"`
}

type sarifRule struct {
	ID       text                    `json:"id"`
	Name     text                    `json:"name"`
	Short    sarifMessage            `json:"shortDescription"`
	Full     sarifMessage            `json:"fullDescription"`
	Messages map[string]sarifMessage `json:"messageStrings"`
	Default  struct {
		Level text `json:"level"`
	} `json:"defaultConfiguration"`
	Relationships listOf[struct {
		Target sarifTaxon `json:"target"`
	}] `json:"relationships"`
	Properties sarifProperties `json:"properties"`
	Help       sarifMessage    `json:"help"`
	Other      jsontext.Value  `json:",embed"`
	// title, cwe and other are worked out once, for all of the rule's results.
	title, cwe, other string
}

type sarifTaxon struct {
	ID        text `json:"id"`
	Component struct {
		Name text `json:"name"`
	} `json:"toolComponent"`
}

type sarifMessage struct {
	Text      text         `json:"text"`
	Markdown  text         `json:"markdown"`
	ID        text         `json:"id"`
	Arguments listOf[text] `json:"arguments"`
}

func (m sarifMessage) plain() string { return string(cmp.Or(m.Text, m.Markdown)) }

// other returns the Markdown form, if plain leaves it out. It may say more than the text.
func (m sarifMessage) other() string {
	if string(m.Markdown) == m.plain() {
		return ""
	}
	return labelled("markdown", string(m.Markdown))
}

func (t *sarifTool) isNuclei() bool { return strings.EqualFold(string(t.Driver.Name), "nuclei") }

func cweOf(taxa []sarifTaxon, properties sarifProperties) string {
	for _, taxon := range taxa {
		if cwe := namedCWE(string(taxon.ID)); cwe != "" || strings.EqualFold(string(taxon.Component.Name), "cwe") {
			return CWE(string(taxon.ID))
		}
	}
	return cmp.Or(CWE(string(properties.CWE)), namedCWE(string(properties.Tags)))
}

// sarifRules finds the rules of one run.
type sarifRules struct {
	*sarifTool
	byID map[string]*sarifRule
}

func (t *sarifTool) index() sarifRules {
	rules := sarifRules{t, map[string]*sarifRule{}}
	for _, component := range append(t.Extensions, t.Driver) {
		for i := range component.Rules {
			rule := &component.Rules[i]
			var taxa []sarifTaxon
			for _, relationship := range rule.Relationships {
				taxa = append(taxa, relationship.Target)
			}
			rule.title, rule.cwe = rule.bestName(), cweOf(taxa, rule.Properties)
			rule.other = rule.otherText()
			rules.byID[string(rule.ID)] = rule
		}
	}
	delete(rules.byID, "")
	return rules
}

// otherText returns what the rule says beside its title and its description.
func (rule *sarifRule) otherText() string {
	var lines []string
	if name := string(rule.Name); name != rule.title && rule.Name != rule.ID {
		lines = append(lines, labelled("name", name))
	}
	if short := rule.Short.plain(); short != rule.title && rule.Full.plain() != "" && short != rule.Full.plain() {
		lines = append(lines, labelled("shortDescription", short))
	}
	lines = append(lines, rule.Full.other(), labelled("help", rule.Help.plain()), rule.Help.other())
	return join("\n", append(lines, rule.Properties.other(), otherOf(rule.Other))...)
}

// bestName is empty when the rule, like Semgrep's, is named only by its id.
func (rule *sarifRule) bestName() string {
	name, short := string(rule.Name), rule.Short.plain()
	if name == string(rule.ID) {
		name = ""
	}
	if rule.ID != "" && strings.HasSuffix(short, string(rule.ID)) {
		short = ""
	}
	if strings.Contains(name, " ") {
		return headline(name)
	}
	return headline(cmp.Or(short, name))
}

// find goes by id first, because nuclei's indexes can be off by one.
func (rules sarifRules) find(id string, index int32) *sarifRule {
	if rule := rules.byID[id]; rule != nil {
		return rule
	}
	list := rules.Driver.Rules
	if index >= 0 && int(index) < len(list) && (id == "" || strings.HasPrefix(id, string(list[index].ID))) {
		return &list[index]
	}
	return &sarifRule{}
}

// describe completes a finding from its rule, and returns how many bytes of new text it made.
func (rules sarifRules) describe(f *Finding, rule *sarifRule, links sarifLinks) (made int) {
	if m := links.message; m != nil {
		id := string(m.ID)
		template := cmp.Or(m.plain(), rule.Messages[id].plain(), rules.Driver.Messages[id].plain())
		f.Summary = fillTemplate(template, m.Arguments)
		made = len(template) + len(f.Summary)
	}
	f.Rule = cmp.Or(f.Rule, string(rule.ID))
	f.Title = cmp.Or(rule.title, headline(f.Summary), f.Rule)
	f.CWE = cmp.Or(f.CWE, rule.cwe)
	if description := cmp.Or(rule.Full.plain(), rule.Short.plain()); description != f.Summary {
		f.Report = description
	}
	switch score := clip(string(rule.Properties.SecuritySeverity), 20); {
	case links.scored: // The result's own score stands.
	case rules.isNuclei() && f.Severity == "info":
		// nuclei scores info as 1, and an unknown severity as 9.5.
		if score == "9.5" {
			f.Severity = ""
		}
	default:
		level := Severity(clip(string(rule.Default.Level), 20))
		f.Severity = cmp.Or(Severity(score), f.Severity, level, Severity("warning"))
	}
	return made
}

// fillTemplate replaces {0}, {1} and so on with the arguments, and doubled braces with single ones.
func fillTemplate(template string, arguments []text) string {
	// Placeholders multiply their arguments, so a small file could make any amount of text.
	const limit = 1 << 20
	var out strings.Builder
	for i := 0; i < len(template) && out.Len() < limit; i++ {
		c := template[i]
		if (c == '{' || c == '}') && i+1 < len(template) && template[i+1] == c {
			i++
		} else if c == '{' {
			number, _, closed := strings.Cut(template[i+1:min(i+6, len(template))], "}")
			if n, err := strconv.Atoi(number); closed && err == nil && n >= 0 && n < len(arguments) {
				out.WriteString(string(arguments[n]))
				i += len(number) + 1
				continue
			}
		}
		out.WriteByte(c)
	}
	return strings.ToValidUTF8(out.String(), "")
}
