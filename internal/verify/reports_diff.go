package verify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flagrant/internal/report"
)

// tolerance is how a results.json of an earlier version may differ from today's. Fields
// are named by their paths without indexes, as in .comparisons.warnings.
type tolerance struct {
	// added holds the fields that a later version brought. They may be absent.
	added map[string]bool
	// reworded holds sentences. Their words may differ, but not their numbers.
	reworded []string
}

// toleranceFor reads the since tags of a type of package analysis.
func toleranceFor(t reflect.Type, version int) tolerance {
	if version == report.Version {
		return tolerance{}
	}
	l := tolerance{added: map[string]bool{}, reworded: []string{".comparisons.detectable.text", ".comparisons.warnings"}}
	walkFields(t, "", 1, func(path string, since int) { l.added[path] = since > version })
	return l
}

// walkFields visits each JSON field under a type, with the version that added it.
// A field without a since tag is as old as the field that holds it.
func walkFields(t reflect.Type, path string, since int, visit func(path string, since int)) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		walkFields(t.Elem(), path, since, visit)
	case reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case field.Anonymous && name == "":
				walkFields(field.Type, path, since, visit)
			case name != "" && name != "-":
				tagged, _ := strconv.Atoi(field.Tag.Get("since"))
				visit(path+"."+name, max(since, tagged))
				walkFields(field.Type, path+"."+name, max(since, tagged), visit)
			}
		}
	}
}

// differences returns the first few places at which two JSON texts differ. They are
// read as trees, since a typed value cannot tell an absent field from a zero.
func (l tolerance) differences(stored, fresh []byte) []string {
	if bytes.Equal(stored, fresh) {
		return nil
	}
	// Both were read once already. An empty text stays nil, and differs from any other.
	var was, now any
	_ = json.Unmarshal(stored, &was)
	_ = json.Unmarshal(fresh, &now)
	return l.compare("", "", was, now)
}

// compare takes the place of two values twice: as a field, and as a path with indexes.
func (l tolerance) compare(field, path string, stored, fresh any) []string {
	const enough = 5
	var found []string
	switch now := fresh.(type) {
	case map[string]any:
		if was, ok := stored.(map[string]any); ok {
			keys := maps.Clone(was)
			maps.Copy(keys, now)
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				if _, present := was[key]; present || !l.added[field+"."+key] {
					found = append(found, l.compare(field+"."+key, path+"."+key, was[key], now[key])...)
				}
			}
			return found[:min(enough, len(found))]
		}
	case []any:
		if was, ok := stored.([]any); ok && len(was) == len(now) {
			for i := range now {
				found = append(found, l.compare(field, fmt.Sprintf("%s[%d]", path, i), was[i], now[i])...)
			}
			return found[:min(enough, len(found))]
		}
	case float64:
		// Processors round differently in the last place.
		if was, ok := stored.(float64); ok && math.Abs(was-now) <= 1e-9*max(1, math.Abs(now)) {
			return nil
		}
	case string:
		was, ok := stored.(string)
		if ok && (was == now || slices.Contains(l.reworded, field) && sameNumbers(was, now)) {
			return nil
		}
	default:
		if stored == fresh {
			return nil
		}
	}
	was, _ := json.Marshal(stored)
	now, _ := json.Marshal(fresh)
	return []string{fmt.Sprintf("%s has %s = %.70s, but the records give %.70s", report.JSONFile, path, was, now)}
}

var digits = regexp.MustCompile(`\d+`)

func sameNumbers(a, b string) bool {
	return slices.Equal(digits.FindAllString(a, -1), digits.FindAllString(b, -1))
}
