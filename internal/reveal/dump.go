package reveal

import "bytes"

// fromDump reads the rows of hexdump, xxd or od. It returns the bytes that
// their cells stand for, and the column of text beside the cells.
func fromDump(v *view) []*view {
	cells, margin := v.derive(Dump), v.derive(Dump)
	for from, to := range lines(v.text) {
		to = from + len(bytes.TrimRight(v.text[from:to], "\r"))
		end, isRow := readRow(cells, from, to)
		if !isRow {
			cells.separate()
			margin.separate()
			continue
		}
		// hexdump -C puts the text between bars, and od between angle brackets.
		start, _ := field(v.text, end, to)
		if enclosed(v.text[start:to], '|', '|') || enclosed(v.text[start:to], '>', '<') {
			start++
			to--
		}
		margin.keep(start, to)
	}
	if len(cells.text) == 0 {
		return nil
	}
	return []*view{cells, margin}
}

func enclosed(text []byte, first, last byte) bool {
	return len(text) > 2 && text[0] == first && text[len(text)-1] == last
}

// field returns the next run of bytes other than spaces, between two offsets.
func field(text []byte, from, to int) (start, end int) {
	for from < to && space(text[from]) {
		from++
	}
	end = from
	for end < to && !space(text[end]) {
		end++
	}
	return from, end
}

// readRow adds the cells of one line, and returns where they end. They follow
// an address, which may itself follow a log's prefix.
func readRow(cells *view, from, to int) (end int, isRow bool) {
	const addressDigits = 4
	text := cells.parent.text
	for start, end := field(text, from, to); start < to; start, end = field(text, end, to) {
		address, colon := bytes.CutSuffix(text[start:end], []byte(":"))
		if len(address) < addressDigits {
			continue
		}
		if _, ok := number(address, len(address)-addressDigits, addressDigits, 16); !ok {
			continue
		}
		if !colon && readCharacters(cells, end, to) {
			return to, true
		}
		if last := readNumbers(cells, end, to, colon); last > end {
			return last, true
		}
	}
	return 0, false
}

// readNumbers adds cells of hex or octal digits, and returns where they end.
// xxd, whose addresses end in a colon, shows bytes in order. The others show
// little-endian words, and hexdump -C leaves two spaces amid its cells.
func readNumbers(cells *view, from, to int, xxd bool) int {
	text := cells.parent.text
	maxGap := 2
	if xxd {
		maxGap = 1
	}
	for first := true; ; first = false {
		start, end := field(text, from, to)
		digits := end - start
		if !first && start-from > maxGap {
			return from
		}
		octal, isOctal := number(text, start, digits, 8)
		_, isHex := number(text, start, digits, 16)
		switch {
		case isOctal && digits == 3:
			cells.put(start, end, byte(octal))
		case isOctal && digits == 6 && !xxd:
			// The two bytes share the fourth digit.
			cells.put(start+3, end, byte(octal))
			cells.put(start, start+4, byte(octal>>8))
		case isHex && digits > 0 && digits%2 == 0:
			for i := 0; i < digits; i += 2 {
				at := end - 2 - i
				if xxd {
					at = start + i
				}
				value, _ := number(text, at, 2, 16)
				cells.put(at, at+2, byte(value))
			}
		default:
			return from
		}
		from = end
	}
}

// readCharacters adds the cells of od -c, which are four bytes wide, if the row is made of those.
func readCharacters(cells *view, from, to int) bool {
	const width = 4
	text := cells.parent.text
	single := func(at int) bool { return string(text[at:at+width-1]) == "   " }
	anySingle := false
	for at := from; at < to; at += width {
		if at+width > to || text[at] != ' ' {
			return false
		}
		anySingle = anySingle || single(at)
	}
	for at := from; anySingle && at < to; at += width {
		if single(at) {
			cells.keep(at+width-1, at+width)
		} else {
			cells.separate()
		}
	}
	return anySingle
}
