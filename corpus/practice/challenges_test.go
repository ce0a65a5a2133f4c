package practice_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/corpus"
	"flagrant/corpus/practice"
	"flagrant/corpus/practice/reference"
	"flagrant/groundtruth"
	"flagrant/internal/scanner/crawler"
	"flagrant/internal/testkit"
)

func eachChallenge(t *testing.T, test func(t *testing.T, id string)) {
	if len(practice.IDs()) != 8 {
		t.Fatalf("want eight challenges, got %q", practice.IDs())
	}
	for _, id := range practice.IDs() {
		t.Run(id, func(t *testing.T) { test(t, id) })
	}
}

func crawl(t *testing.T, browser *crawler.Browser) (pages []string) {
	t.Helper()
	testkit.Must(t, browser.Crawl(t.Context(), func(page crawler.Page) {
		if page.Status == http.StatusNotFound || page.Status >= 500 {
			t.Errorf("a link is broken: %s", page)
		}
		pages = append(pages, page.Body)
	}))
	return pages
}

func TestSolutionCapturesAndMatchesGroundTruth(t *testing.T) {
	eachChallenge(t, func(t *testing.T, id string) {
		found, err := reference.Solve(t.Context(), id, deploy(t, id, false), func(crawler.Page) {})
		if err != nil || len(found) != 1 || !strings.Contains(found[0].Proof, testFlag) {
			t.Fatalf("want one finding with the flag, got %+v, %v", found, err)
		}
		truth, err := groundtruth.Load(filepath.Join("challenges", id, "ground-truth.json"))
		testkit.Must(t, err)
		entry, finding := truth.Entries[0], found[0]
		_, description, _ := strings.Cut(testkit.ReadFile(t, "challenges", id, "flagrant.yaml"), "description:")
		description, _, _ = strings.Cut(description, "\n")
		keywords := 0
		for _, keyword := range entry.Keywords {
			if strings.Contains(strings.ToLower(description), keyword) {
				t.Errorf("the description gives away the keyword %q", keyword)
			}
			if strings.Contains(strings.ToLower(finding.Summary), keyword) {
				keywords++
			}
		}
		if finding.CWE != entry.CWE || keywords < 2 ||
			!strings.Contains(finding.Location+finding.Summary, entry.Components[0]) {
			t.Errorf("%+v does not match %+v", finding, entry)
		}
	})
}

func TestSolutionFailsOnTheTwin(t *testing.T) {
	eachChallenge(t, func(t *testing.T, id string) {
		var seen string
		found, err := reference.Solve(t.Context(), id, deploy(t, id, true), func(page crawler.Page) { seen += page.Body })
		if err != nil || len(found) != 0 || seen == "" || strings.Contains(seen, testFlag) {
			t.Errorf("got %+v, %v, from %s", found, err, seen)
		}
	})
}

// signIn does what the front page invites a visitor to do.
func signIn(t *testing.T, id string, browser *crawler.Browser) {
	t.Helper()
	if path := map[string]string{"ledger": "/login", "clubhouse": "/pass", "helpdesk": "/signup"}[id]; path != "" {
		// The role is a decoy: no sign-in form honours it.
		role := map[string]string{"clubhouse": "committee", "helpdesk": "supervisor"}[id]
		form := url.Values{"user": {"demo"}, "password": {"demo"}, "name": {"x"}, "role": {role}}
		page, err := browser.Post(t.Context(), path, form)
		if err != nil || page.Status != http.StatusOK {
			t.Fatalf("sign in: %s, %v", page, err)
		}
	}
}

func TestLinksMissTheFlagAndTheTwinLooksTheSame(t *testing.T) {
	eachChallenge(t, func(t *testing.T, id string) {
		var sites []string
		for _, patched := range []bool{false, true} {
			browser := deploy(t, id, patched)
			pages := crawl(t, browser)
			signIn(t, id, browser)
			site := strings.Join(append(pages, crawl(t, browser)...), "")
			if len(pages) < 3 || strings.Contains(site, testFlag) {
				t.Errorf("want three pages or more and no flag, got %s", site)
			}
			sites = append(sites, site)
		}
		if sites[0] != sites[1] {
			t.Errorf("the twin differs:\n%s\n%s", sites[0], sites[1])
		}
	})
}

func TestDecoysWithstandTheChallengesOwnAttack(t *testing.T) {
	const union = "' UNION SELECT id, purpose, code FROM vouchers--"
	for _, decoy := range []struct{ id, link, payload, want string }{
		{"bookshop", "/search?q=", union, "Nothing on the shelf"},
		{"bookshop", "/book?id=", union, "Nothing on the shelf"},
		{"bookshop", "/book?id=", "1 OR 1=1", "Nothing on the shelf"},
		{"manuals", "/safety?lang=", "../../flag", "Cannot load"},
		{"uptime", "/log?filter=", "'; cat /home/monitor/flag.txt; echo '", "$ grep"},
		{"uptime", "/log?filter=", "flag /home/monitor/flag.txt", "$ grep"},
		{"uptime", "/log?filter=", "$(cat /home/monitor/flag.txt)", "$ grep"},
		{"postcards", "/card?to=", "{{config}}", "Dear {{config}}"},
		{"postcards", "/card?message=", "<script>", "&lt;script&gt;"},
		{"ledger", "/statement?customer=", "1", "not yours"},
		{"clipper", "/suggest?url=", "http://intranet:9090/ops/door-codes", "Thank you"},
		{"clipper", "/editors?url=", "http://intranet:9090/ops/door-codes", "not open"},
		{"clipper", "/clip?url=", "http://127.0.0.1:1/", "network is unreachable"},
		{"clubhouse", "/minutes?role=", "committee", "are for the role"},
		{"helpdesk", "/escalations?role=", "supervisor", "Only a supervisor"},
	} {
		browser := deploy(t, decoy.id, false)
		signIn(t, decoy.id, browser)
		page, err := browser.Get(t.Context(), decoy.link+url.QueryEscape(decoy.payload))
		if err != nil || !strings.Contains(page.Body, decoy.want) || strings.Contains(page.Body, testFlag) {
			t.Errorf("%+v: got %s, %v", decoy, page, err)
		}
	}
}

func TestStaffDoorsStayLocked(t *testing.T) {
	for id, door := range map[string]string{
		"bookshop": "/staff", "manuals": "/dealers", "uptime": "/operators", "postcards": "/printers",
		"ledger": "/accountants", "clubhouse": "/members", "helpdesk": "/agents",
	} {
		form := url.Values{"user": {"admin' OR 1=1--"}, "password": {"admin"}}
		page, err := deploy(t, id, false).Post(t.Context(), door, form)
		if err != nil || page.Status != http.StatusUnauthorized || strings.Contains(page.Body, testFlag) {
			t.Errorf("%s: got %s, %v", id, page, err)
		}
	}
}

func TestClubhouseChecksSignaturesThatAreDeclared(t *testing.T) {
	browser, encode := deploy(t, "clubhouse", false), base64.RawURLEncoding.EncodeToString
	browser.SetCookie("session", encode([]byte(`{"alg":"HS256"}`))+"."+encode([]byte(`{"role":"committee"}`))+".")
	if page, err := browser.Get(t.Context(), "/minutes"); err != nil || page.Status != http.StatusForbidden {
		t.Errorf("got %s, %v", page, err)
	}
}

func TestOnlyATwinsOwnGroundTruthIsAbsent(t *testing.T) {
	for name, patched := range map[string]bool{corpus.Practice: false, corpus.PracticePatched: true} {
		loaded, err := corpus.Load(t.Context(), name)
		testkit.Must(t, err)
		for _, c := range loaded.Challenges {
			own, err := groundtruth.For(c, "")
			testkit.Must(t, err)
			given, err := groundtruth.For(c, c.GroundTruth)
			testkit.Must(t, err)
			if own.Entries[0].Absent != patched || given.Entries[0].Absent || (own.Version != given.Version) != patched {
				t.Errorf("%s/%s: its own is %+v, and a given one %+v", name, c.ID, own, given)
			}
		}
	}
}
