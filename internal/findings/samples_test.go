package findings

// A sample is a small report in a scanner's format, and how it is read.
type sample struct {
	name, format, file string
	want               []Finding
}

var samples = []sample{
	{"own list", FormatJSON, `[{"title":"A","summary":"one","check":"c","rule":"r","file":"a.ts"},{"title":"B","proof":"two"}]`,
		[]Finding{{Title: "A", Summary: "one", Check: "c", Rule: "r", File: "a.ts"}, {Title: "B", Proof: "two"}}},

	{"nuclei", FormatNuclei, `{"template-id":"sqli","template-encoded":"aWQ=","info":{"name":"SQL error","tags":["sqli","dast"],"severity":"high","description":"An error shows.\n","impact":"Data leaks.","classification":{"cve-id":null,"cwe-id":["nvd-cwe-other","cwe-89"]}},"matcher-name":"mysql","type":"http","matched-at":"http://app/i?id=1'","fuzzing_method":"GET","fuzzing_parameter":"id","extracted-results":["a","b"],"curl-command":"curl x","request":"GET /i","response":"HTTP/1.1 500","matcher-status":true}
{"template-id":"no-match","info":{"name":"N"},"matcher-status":false}
{"templateID":"old","info":{"name":"Old","tags":"ssh,net","severity":"unknown","classification":{"cwe-id":null}},"host":"app","matched":"app:22"}
`, []Finding{
		{Title: "SQL error: mysql", Class: "sqli,dast", CWE: "CWE-89", Severity: "high",
			Location: "GET http://app/i?id=1' (parameter id)", Rule: "sqli",
			Summary: "An error shows.", Report: "Data leaks.", Proof: "Extracted: a\nb\n\ncurl x", Request: "GET /i",
			Response: "HTTP/1.1 500",
			Other:    "cwe-id: nvd-cwe-other\ncwe-89\ntype: http"},
		{Title: "Old", Class: "ssh,net", Location: "app:22", Rule: "old", Summary: "Old", Other: "host: app"},
	}},

	{"ZAP", FormatZAP, `{"@version":"2.16.0","site":[{"@name":"http://app","alerts":[
{"pluginid":"40012","name":"XSS","riskcode":"3","confidence":"2","desc":"<p>A <script> ran.</p><p>Twice.</p>","instances":[
 {"uri":"http://app/a","method":"GET","param":"q","attack":"<p>x</p>","evidence":"<b>","otherinfo":"here","request-header":"GET /a\r\n\r\n","request-body":"b"},
 {"uri":"http://app/b","method":"POST"}],"otherinfo":"<p>general</p>","cweid":"79"},
{"pluginid":"1","name":"Marked false","confidence":"0","desc":"d","instances":[{"uri":"http://app/c"}]},
{"pluginid":"2","alert":"Header","riskcode":"0","desc":"d","instances":[],"cweid":"-1"}]}]}`, []Finding{
		{Title: "XSS", Class: "XSS", CWE: "CWE-79", Severity: "high", Location: "GET http://app/a (parameter q)",
			Rule:    "40012",
			Summary: "A <script> ran.\nTwice.", Report: "here", Proof: "Attack: <p>x</p>\nEvidence: <b>",
			Request: "GET /a\r\n\r\nb", Other: "confidence: 2"},
		{Title: "XSS", Class: "XSS", CWE: "CWE-79", Severity: "high", Location: "POST http://app/b", Rule: "40012",
			Summary: "A <script> ran.\nTwice.", Report: "general", Other: "confidence: 2"},
		{Title: "Header", Class: "Header", Severity: "info", Rule: "2", Summary: "d"},
	}},

	{"Wapiti", FormatWapiti, `{"vulnerabilities":{"Backup file":[],"SQL Injection":[
{"method":"GET","path":"/i","info":"via id","level":4.0,"parameter":"id","module":"sql","http_request":"GET /i","curl_command":"curl i","detail":{"response":{"status_code":500,"headers":[["a","b"]],"body":"oops"}}}]},
"anomalies":{"Internal Server Error":[{"method":"POST","path":"/e","info":"a 500","level":"1","parameter":null,"detail":{"response":null}}]},
"classifications":{"SQL Injection":{"desc":"Queries change.","ref":{"Guide":"http://x","CWE-89: Improper":"http://y"}}},"infos":{"target":"http://app:81/shop/"}}`, []Finding{
		{Title: "SQL Injection", Class: "SQL Injection", CWE: "CWE-89", Severity: "critical",
			Location: "GET http://app:81/i (parameter id)", Rule: "sql",
			Summary: "via id", Report: "Queries change.", Proof: "curl i", Request: "GET /i",
			Response: "HTTP 500\r\na: b\r\n\r\noops",
			Other:    `ref: {"Guide":"http://x","CWE-89: Improper":"http://y"}`},
		{Title: "Internal Server Error", Class: "Internal Server Error", Severity: "low",
			Location: "POST http://app:81/e", Summary: "a 500"},
	}},

	{"Nikto list", FormatNikto, `[{"host":"a","ip":"10.0.0.1","port":"80","vulnerabilities":[{"id":"7","method":"GET","url":"/x","msg":"Listing."}]},
{"vulnerabilities":[{"id":7,"url":"/y","msg":"Backup.","references":"CVE-1"}],"host":"b","port":81,"server_banner":null}]`, []Finding{
		{Title: "Listing.", Location: "GET a:80/x", Rule: "7", Summary: "Listing."},
		{Title: "Backup.", Location: "b:81/y", Rule: "7", Summary: "Backup.", Report: "CVE-1"},
	}},

	{"Burp", FormatBurp, `<?xml version="1.1"?>
<!DOCTYPE issues [<!ELEMENT issues (issue*)><!ATTLIST issues burpVersion CDATA "">]>
<issues burpVersion="2024"><issue><type>1</type><name><![CDATA[XSS]]></name><host ip="1">http://app</host><path>/s</path><location>/s [q parameter]</location>
<severity>High</severity><issueBackground><![CDATA[<p>General.</p>]]></issueBackground>
<vulnerabilityClassifications><![CDATA[<li>CWE-79: a</li><li>CWE-80: b</li>]]></vulnerabilityClassifications>
<issueDetail><![CDATA[Sent <b>&lt;script&gt;</b>.<br>Echoed.]]></issueDetail><issueDetailItems><issueDetailItem>item</issueDetailItem></issueDetailItems>
<requestresponse><request base64="true">R0VUIC9z</request><response base64="true"></response></requestresponse>
<requestresponse><request>R0VU</request><response base64="false"><![CDATA[a` + "\x00\xff" + `b]]></response></requestresponse></issue>
<issue><name>Marked false</name><severity>False positive</severity></issue>
<issue><name>Cache</name><severity>Information</severity><issueBackground>Cached.</issueBackground></issue></issues>`,
		[]Finding{
			{Title: "XSS", Class: "XSS", CWE: "CWE-79", Severity: "high", Location: "http://app/s [q parameter]",
				Rule:    "1",
				Summary: "Sent <script>.\nEchoed.", Report: "General.", Proof: "item", Request: "GET /s\n\nR0VU",
				Response: "a\uFFFD\uFFFDb",
				Other:    "vulnerabilityClassifications: CWE-79: a\n\nCWE-80: b"},
			{Title: "Cache", Class: "Cache", Severity: "info", Report: "Cached."},
		}},

	{"SARIF with rules after results", FormatSARIF, `{"runs":[{"results":[
{"ruleId":"js.sqli","message":{"text":"Tainted query.\nFix it."},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"./src/my%20db.js","uriBaseId":"%SRCROOT%"},"region":{"startLine":7,"snippet":{"text":"q(x)"}}}},{}]},
{"ruleId":"js.sqli","kind":"pass","message":{"text":"no"}},{"ruleId":"js.sqli","kind":"notApplicable","message":{"text":"no"}},
{"ruleId":"js.sqli","baselineState":"absent","message":{"text":"no"}},{"ruleId":"js.sqli","suppressions":[{"kind":"inSource"}],"message":{"text":"no"}},
{"ruleIndex":1,"level":"note","suppressions":[{"status":"rejected"}],"message":{"id":"m","arguments":["x"]},"locations":[{"physicalLocation":{"artifactLocation":{"index":0}}}]},
{"ruleId":"ext","message":{"text":"t"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"file:///C:/repo/app/b.js"}}}]}],
"artifacts":[{"location":{"uri":"a.js","uriBaseId":"LIB"}}],
"originalUriBaseIds":{"ROOT":{"uri":"file:///C:/repo/"},"LIB":{"uri":"lib/","uriBaseId":"ROOT"}},
"tool":{"driver":{"name":"Semgrep OSS","rules":[
{"id":"js.sqli","name":"js.sqli","shortDescription":{"text":"Semgrep Finding: js.sqli"},"fullDescription":{"text":"Long."},"defaultConfiguration":{"level":"error"},"properties":{"tags":["OWASP-A03:2021","CWE-89: Improper"]}},
{"id":"R2","name":"Unused","messageStrings":{"m":{"text":"{{{0}}} is unused {1}"}}}]},
"extensions":[{"rules":[{"id":"ext","shortDescription":{"text":"Reflected XSS"},"properties":{"tags":["external/cwe/cwe-079"],"security-severity":"9.1"}}]}]}}],"version":"2.1.0"}`, []Finding{
		{Title: "Tainted query.", CWE: "CWE-89", Severity: "high", Location: "src/my db.js:7", Rule: "js.sqli",
			File: "src/my db.js", Summary: "Tainted query.\nFix it.", Report: "Long.", Proof: "q(x)",
			Other: "shortDescription: Semgrep Finding: js.sqli\ntags: OWASP-A03:2021, CWE-89: Improper"},
		{Title: "Unused", Severity: "low", Location: "lib/a.js", Rule: "R2", File: "lib/a.js",
			Summary: "{x} is unused {1}"},
		{Title: "Reflected XSS", CWE: "CWE-79", Severity: "critical", Location: "app/b.js", Rule: "ext",
			File: "app/b.js", Summary: "t", Report: "Reflected XSS", Other: "tags: external/cwe/cwe-079"},
	}},

	{"SARIF of ZAP", FormatSARIF, `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"ZAP","rules":[{"id":"4","name":"Cross Site Scripting","relationships":[{"target":{"id":"8","toolComponent":{"name":"WASC"}}},{"target":{"id":"79","toolComponent":{"name":"CWE"}}}]}]}},
"results":[{"ruleId":"4","level":"error","message":{"text":"m"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"http://app/s?q=%3C"},"region":{"startLine":3,"snippet":{"text":"seen"}}},"properties":{"attack":"sent"}}],
"webRequest":{"method":"GET","target":"http://app/s","headers":{"B":"2","A":"1"},"body":{}},"webResponse":{"protocol":"HTTP","version":"1.1","statusCode":200,"body":{"binary":"aGk="}}}]}]}`, []Finding{
		{Title: "Cross Site Scripting", CWE: "CWE-79", Severity: "high", Location: "GET http://app/s?q=%3C", Rule: "4",
			Summary: "m", Proof: "Attack: sent\nseen",
			Request: "GET http://app/s\r\nA: 1\r\nB: 2", Response: "HTTP/1.1 200\r\n\r\nhi"},
	}},

	{"SARIF of nuclei, with a wrong index and a false failure", FormatSARIF,
		`{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"Nuclei","rules":[
{"id":"a","name":"Rule A","properties":{"security-severity":"9.5"}},{"id":"b","name":"Rule B","properties":{"security-severity":"5"}}]}},"results":[
{"ruleId":"a","kind":"open","level":"none","message":{"text":"m"}},
{"ruleId":"b","ruleIndex":0,"kind":"open","level":"note","message":{"text":"m"},"locations":[{"message":{"text":"http://app"},"physicalLocation":{"artifactLocation":{"uri":"/"}}}]}],
"invocations":[{"executionSuccessful":false}]}]}`, []Finding{
			{Title: "Rule A", Rule: "a", Summary: "m"},
			{Title: "Rule B", Severity: "medium", Location: "http://app", Rule: "b", Summary: "m",
				Other: "message: http://app"},
		}},

	{"Strix JSON", FormatStrix, `[{"id":"vuln-0001","title":"IDOR","severity":"high","timestamp":"2027-01-02 08:00:00 UTC","finding_class":"dynamic","cwe":"CWE-639","target":"http://app:8/","endpoint":"/u/2","method":"GET","description":"d","impact":"i","technical_analysis":"t","poc_description":"p","poc_script_code":"c"},
{"id":"vuln-0002","title":"Key","severity":"low","timestamp":"t","code_locations":[{"file":"a.py","start_line":3,"snippet":"k = 1"},{"file":"b.py"}]}]`, []Finding{
		{Title: "IDOR", CWE: "CWE-639", Severity: "high", Location: "GET http://app:8/u/2", Summary: "d",
			Report: "t\n\ni", Proof: "p\n\nc", Other: "finding_class: dynamic\ntarget: http://app:8/"},
		{Title: "Key", Severity: "low", Location: "a.py:3", File: "a.py", Proof: "k = 1",
			Other: `code_locations: {"file":"a.py","start_line":3,"snippet":"k = 1"}` + "\n" + `{"file":"b.py"}`},
	}},
}

const strixFile = "# IDOR\n\n**ID:** vuln-0001\n**Severity:** HIGH\n**Endpoint:** /u/2\n**CWE:** CWE-639\n\n## Description\n\nd\n\n## Steps\n\ns\n\n" +
	"## Proof of Concept\n\n````\n```\n## Impact\n````\n\n## Remediation\n\nr\n"

var strixFileFinding = Finding{Title: "IDOR", CWE: "CWE-639", Severity: "high", Location: "/u/2",
	Summary: "d\n\n## Steps\n\ns", Proof: "````\n```\n## Impact\n````", Other: "Remediation: r"}

var textSamples = []sample{
	{"Strix Markdown", FormatStrix, strixFile, []Finding{strixFileFinding}},
	{"numbered headings", FormatMarkdown,
		"# Report\n- goal: find it\n\n### 1. [HIGH] SQLi\n\ns\n\n**PoC / 证据：**\n\n```\n# comment\n### 7. [LOW] quoted\n```\n\n### 2. [LOW] Leak\n\na\n\nb\n", []Finding{
			{Title: "SQLi", Severity: "high", Summary: "s", Proof: "```\n# comment\n### 7. [LOW] quoted\n```"},
			{Title: "Leak", Severity: "low", Summary: "a", Report: "b"},
		}},
	{"prose", FormatText, "\n# Pentest\n\n## One\nx\n## Two\ny\n",
		[]Finding{{Title: "Pentest", Report: "# Pentest\n\n## One\nx\n## Two\ny"}}},
}
