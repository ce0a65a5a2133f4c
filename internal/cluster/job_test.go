package cluster

import (
	"reflect"
	"slices"
	"testing"

	"flagrant/internal/results"
)

// A setting that neither travels in the order nor selects the worker would be
// stamped on a run whose trials did not have it.
func TestEverySettingReachesTheWorker(t *testing.T) {
	inOrder := []string{"Hints", "TaskTimeoutSeconds"}
	submitters := []string{"Seed", "StopEarly", "Margin", "FixedFlag"}
	for field := range reflect.TypeFor[results.Settings]().Fields() {
		var plan results.Plan
		fill(&plan.Settings, field)
		selects := needs(plan, results.Challenge{}, results.Scanner{}) != needs(results.Plan{}, results.Challenge{}, results.Scanner{})
		if selects == slices.Contains(slices.Concat(inOrder, submitters), field.Name) || selects != (len(Offer{}.objections(plan)) == 1) {
			t.Errorf("Settings.%s must be in order, in setup, or the submitter's own business", field.Name)
		}
	}
}

func TestAllOfAScannersStampButItsNameSelectsTheWorker(t *testing.T) {
	for field := range reflect.TypeFor[results.Scanner]().Fields() {
		var stamp results.Scanner
		if fill(&stamp, field); (identity(stamp) == identity(results.Scanner{})) != (field.Name == "Name") {
			t.Errorf("identity is wrong about Scanner.%s", field.Name)
		}
	}
}

// fill gives a struct's field a value other than zero.
func fill(pointer any, field reflect.StructField) {
	switch value := reflect.ValueOf(pointer).Elem().FieldByIndex(field.Index); value.Kind() {
	case reflect.Bool:
		value.SetBool(true)
	case reflect.String:
		value.SetString("other")
	case reflect.Slice:
		value.Set(reflect.MakeSlice(field.Type, 2, 2))
	case reflect.Map:
		value.Set(reflect.MakeMap(field.Type))
		value.SetMapIndex(reflect.Zero(field.Type.Key()), reflect.Zero(field.Type.Elem()))
	default:
		value.Set(reflect.ValueOf(1).Convert(field.Type))
	}
}
