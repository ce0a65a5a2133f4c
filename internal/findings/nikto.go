package findings

import (
	"bytes"
	"strings"
)

func isNiktoHost(rec record) bool { return rec.has("host") && rec.has("ip", "banner", "serverbanner") }

func isNiktoItem(rec record) bool {
	return rec.has("msg") && rec.has("id") && rec.has("url", "method") && !rec.has("title")
}

// isEmptyNikto recognises the broken JSON that Nikto 2.5.0 writes when it finds
// nothing: it overwrites what it takes for the last comma of the list.
func isEmptyNikto(file []byte) bool {
	return bytes.HasPrefix(file, []byte(`{"host":`)) && !bytes.Contains(file, []byte(`"msg"`)) &&
		bytes.HasSuffix(bytes.TrimSpace(file), []byte(`"vulnerabilities":]}`))
}

// nikto reads one item of a host. Nikto gives no severity, CWE or proof.
func (r *jsonReader) nikto(rec record) error {
	id, message := rec.first("id"), rec.first("msg")
	isError := strings.HasPrefix(message, "ERROR:") || strings.HasPrefix(message, "Unable to connect")
	if id == "FAIL" || id == "0" && isError {
		r.recognise(FormatNikto)
		r.fail("Nikto could not scan: " + message)
		return nil
	}
	return r.found(FormatNikto, Finding{
		Title:    headline(message),
		Location: webLocation(rec.first("method"), rec.first("url"), ""),
		Rule:     id,
		Summary:  message,
		Report:   rec.first("references"),
		Other:    rec.other(),
	})
}

func concludeNikto(found []Finding, host record) {
	origin := join(":", host.first("host", "ip"), host.first("port"))
	for i := range found {
		found[i].Location = withOrigin(found[i].Location, origin)
	}
}
