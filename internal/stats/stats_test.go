package stats

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func near(t *testing.T, what any, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6 }) {
		t.Errorf("%v: got %v, want %v", what, got, want)
	}
}

func balanced(trials int, hits ...int) []Unit {
	var units []Unit
	for _, h := range hits {
		units = append(units, Unit{{h, trials}})
	}
	return units
}

// differing returns two scanners whose counts differ by these amounts.
func differing(trials int, gaps ...int) (first, second []Unit) {
	for _, gap := range gaps {
		first, second = append(first, Unit{{max(-gap, 0), trials}}), append(second, Unit{{max(gap, 0), trials}})
	}
	return first, second
}

func record(wins, losses, ties int) []int {
	return slices.Concat(slices.Repeat([]int{1}, wins), slices.Repeat([]int{-1}, losses), make([]int, ties))
}

func TestWilson(t *testing.T) {
	for _, c := range [][4]float64{
		{0, 5, 0, 0.434482}, {8, 8, 0.675592, 1}, {20, 40, 0.351995, 0.648005}, {52, 104, 0.405632, 0.594368},
	} {
		e := Wilson(c[0]/c[1], c[1], Level)
		near(t, c, []float64{e.Low, e.High}, c[2], c[3])
	}
}

func TestRate(t *testing.T) {
	for _, c := range []struct {
		units []Unit
		want  []float64
	}{
		{balanced(5, 3), []float64{0.6, 5, 0.230724, 0.882379}},
		{balanced(1, 1, 1, 1, 1, 1, 0, 0, 0), []float64{0.625, 8, 0.305742, 0.863156}},
		{balanced(5, 5, 5, 5, 5, 0, 0, 0, 0), []float64{0.5, 8, 0.215216, 0.784784}},
		{balanced(5, 5, 5, 4, 3, 2, 1, 0, 0), []float64{0.5, 11.764706, 0.251932, 0.748068}},
		{balanced(5, make([]int, 8)...), []float64{0, 8, 0, 0.324408}},
		{balanced(2, slices.Repeat([]int{1}, 8)...), []float64{0.5, 16, 0.279996, 0.720004}},
		{[]Unit{{{3, 3}}, {{1, 2}}, {{0, 5}}, {{4, 5}}}, []float64{0.575, 5.525581, 0.226178, 0.862307}},
		// Three challenges of one group weigh as much as one on its own.
		{[]Unit{{{1, 1}, {1, 1}, {1, 1}}, {{0, 1}}}, []float64{0.5, 2, 0.094531, 0.905469}},
	} {
		e := Rate(c.units)
		near(t, c.units, []float64{e.Rate, e.N, e.Low, e.High}, c.want...)
	}
}

func TestPass(t *testing.T) {
	for _, c := range [][5]float64{
		{5, 2, 1, 0.4, 0.4}, {5, 2, 2, 0.7, 0.1}, {5, 2, 3, 0.9, 0}, {10, 7, 3, 0.991667, 0.291667},
	} {
		some, all := Pass(balanced(int(c[0]), int(c[1])), int(c[2]))
		near(t, c, []float64{some.Rate, all.Rate}, c[3], c[4])
	}
}

func TestOneReplicateGivesMcNemar(t *testing.T) {
	for _, c := range [][3]float64{{0, 0, 1}, {5, 0, 0.0625}, {6, 0, 0.03125}, {8, 2, 0.109375}, {15, 5, 0.041389}} {
		first, second := differing(1, record(int(c[0]), int(c[1]), 2)...)
		near(t, c, []float64{Compare(first, second, Level).P}, c[2])
	}
}

func TestOneChallengeGivesFisher(t *testing.T) {
	for _, c := range [][4]float64{{5, 0, 5, 0.007937}, {4, 1, 5, 0.206349}, {9, 3, 10, 0.019767}} {
		d := Compare(balanced(int(c[2]), int(c[0])), balanced(int(c[2]), int(c[1])), Level)
		near(t, c, []float64{d.P}, c[3])
		if d.Differ != (c[3] < Level) || d.Low > d.Gap || d.High < d.Gap {
			t.Errorf("%v: got %+v", c, d)
		}
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		trials         int
		gaps           []int
		level          float64
		want           []float64
		differ, within bool
	}{
		{5, make([]int, 8), Level, []float64{1, 0, -0.277181, 0.277181}, false, false},
		{5, []int{3, 2, 0, 1, -1, 4, 0, 2}, Level, []float64{0.09375, 0.275, -0.114689, 0.554689}, false, false},
		{5, []int{5, 4, 3, 3, 2, 1, 1, 0}, Level, []float64{0.015625, 0.475, 0.031810, 0.728190}, true, false},
		{1, record(15, 5, 84), Level, []float64{0.041389, 0.096154, 0.009493, 0.179187}, true, false},
		{1, record(15, 5, 84), LookLevel(1, 5), []float64{0.041389, 0.096154, -0.027177, 0.215856}, false, false},
		{1, record(20, 4, 80), LookLevel(1, 5), []float64{0.001544, 0.153846, 0.022338, 0.279549}, true, false},
		{1, record(2, 2, 100), LookLevel(1, 5), []float64{1, 0, -0.064866, 0.064866}, false, true},
	} {
		first, second := differing(c.trials, c.gaps...)
		d := Compare(first, second, c.level)
		near(t, c.gaps, []float64{d.P, d.Gap, d.Low, d.High}, c.want...)
		if d.Differ != c.differ || d.Within(0.1) != c.within {
			t.Errorf("%v at %v: got %+v", c.gaps, c.level, d)
		}
		back := Compare(second, first, c.level)
		near(t, "swapped", []float64{back.P, -back.Gap, -back.High, -back.Low}, c.want...)
	}
}

func TestDetectable(t *testing.T) {
	near(t, "from a known spread",
		[]float64{*Detectable(104, 5, 0.35, Level).Gap, *Detectable(30, 5, 0.35, Level).Gap}, 0.096151, 0.179024)
	for replicates, want := range map[int]float64{1: 0.143, 3: 0.105, 5: 0.095, 10: 0.088} {
		if got := *Detectable(104, replicates, 0, Level).Gap; math.Abs(got-want) > 0.001 {
			t.Errorf("104 x %d: got %v, want %v", replicates, got, want)
		}
	}
	for challenges, want := range map[int]string{
		1: "needs at least 4 replicates", 5: "at least 6 must differ", 29: "needs at least 6 of them to differ",
	} {
		if s := Detectable(challenges, 10, 0, Level); s.Gap != nil || !strings.Contains(s.Text, want) {
			t.Errorf("%d challenges: got %+v", challenges, s)
		}
	}
}
