package redact

// Snapshot returns Text as it is now, for use on other goroutines.
// It also masks the keys of hidden maps, as a provider logs the path of each element.
func (s *Screen) Snapshot() func(message string) string {
	var all Set
	all.Merge(&s.masks)
	all.Merge(&s.Secrets)
	all.Merge(&s.keys)
	return all.Text
}
