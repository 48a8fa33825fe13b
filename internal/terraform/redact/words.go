package redact

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// word matches a run of text that no common format would split, with what stands before and after it.
var word = regexp.MustCompile(`(</?)?([^\s"'=:,;<>@&?{}\[\]()]+)(["']?\s*(?::|=[^=\s]|= ))?`)

// valuesIn returns what may be values in a secret that is a document, of whatever format: all that follows a line's
// key, and each word that is no key or tag. Short ones are left out, as other text has them by chance.
func valuesIn(secret string) (values []string) {
	if isPEM(secret) || !strings.ContainsAny(secret, " \t\n:=<") {
		return nil
	}
	add := func(value string) {
		if len(value) >= distinct && !isPEM(value) {
			values = append(values, value)
		}
	}
	for line := range strings.Lines(secret) {
		if i := strings.IndexAny(line, ":="); i >= 0 && !strings.HasPrefix(line[i:], "://") {
			add(strings.Trim(line[i+1:], " \t\r\n\"',;"))
		}
		for rest := line; ; {
			at := word.FindStringSubmatchIndex(rest)
			if at == nil {
				break
			}
			if isTag, isKey := at[2] >= 0, at[6] >= 0; !isTag && !isKey {
				add(rest[at[4]:at[5]])
			}
			rest = rest[at[5]:]
		}
	}
	return values
}

// insideBase64 returns how a text reads in the middle of a longer one in base64. That depends on where it begins.
func insideBase64(text string) (forms []string) {
	for skip := range 3 {
		whole := text[skip:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	return forms
}
