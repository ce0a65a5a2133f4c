//go:build !linux

package owner

func (Mark) putOnSelf() error { return nil }

func (Mark) isOn(int) bool { return false }
