package findings

import "strings"

// webLocation words a place in a web application: "GET /search (parameter q)".
func webLocation(method, address, parameter string) string {
	if method != "" && address != "" && !strings.HasPrefix(address, method+" ") {
		address = method + " " + address
	}
	if parameter == "" {
		return address
	}
	return strings.TrimSpace(address + " (parameter " + parameter + ")")
}

// withOrigin puts a host before the path in a webLocation.
func withOrigin(location, origin string) string {
	slash := strings.IndexByte(location, '/')
	if slash < 0 || slash > 0 && location[slash-1] != ' ' || len(origin) > 300 {
		return location
	}
	return location[:slash] + origin + location[slash:]
}

// originOf returns the scheme and host of a web address, or "" for any other text.
func originOf(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") || rest == "" {
		return ""
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		return address[:len(address)-len(rest)+end]
	}
	return address
}

// httpMessage lays out a request or a response as it was on the wire.
func httpMessage(firstLine string, headers []string, body string) string {
	return join("\r\n\r\n", join("\r\n", firstLine, strings.Join(headers, "\r\n")), body)
}

func fileLocation(file, line string) string {
	if file == "" || line == "" {
		return file
	}
	return file + ":" + line
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	kept := make([]string, 0, 8)
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

func paragraphs(parts ...string) string { return join("\n\n", parts...) }

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + value
}

// headline makes a title from the first line of a longer text.
func headline(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return clip(strings.TrimSpace(line), 200)
}

// clip cuts a text to about limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
