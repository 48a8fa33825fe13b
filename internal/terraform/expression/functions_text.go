package expression

import (
	"bytes"
	"compress/gzip"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/graft-k8s/graft/internal/terraform/expression/stablegzip"
)

// patternIn returns the regular expression that replace is to search for, which stands between slashes.
func patternIn(search string) (pattern string, ok bool) {
	if len(search) < 2 || search[0] != '/' || search[len(search)-1] != '/' {
		return "", false
	}
	return search[1 : len(search)-1], true
}

func replace(args []cty.Value) (cty.Value, error) {
	if pattern, ok := patternIn(args[1].AsString()); ok {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

// asText takes the bytes that a decoder gave.
func asText(data []byte, err error) (string, error) {
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the result is not UTF-8 text")
	}
	return string(data), err
}

func base64Encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func base64Decode(text string) (string, error) { return asText(base64.StdEncoding.DecodeString(text)) }

func urlDecode(text string) (string, error) {
	decoded, err := url.QueryUnescape(text)
	return asText([]byte(decoded), err)
}

func base64Gzip(text string) string { return base64Encode(string(stablegzip.Compress([]byte(text)))) }

func base64Gunzip(text string) (string, error) {
	r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if len(data) > MaxSize {
		return "", errors.New(string(errSize))
	}
	return asText(data, err)
}

func encodingNamed(name string) (encoding.Encoding, error) {
	e, err := ianaindex.IANA.Encoding(name)
	if err != nil || e == nil {
		return nil, function.NewArgErrorf(1, "%q is not the IANA name of a supported encoding", name)
	}
	return e, nil
}

func textEncodeBase64(text, name string) (string, error) {
	e, err := encodingNamed(name)
	if err != nil {
		return "", err
	}
	encoded, err := e.NewEncoder().String(text)
	return base64Encode(encoded), err
}

func textDecodeBase64(text, name string) (string, error) {
	e, err := encodingNamed(name)
	if err != nil {
		return "", err
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", err
	}
	if data, err = e.NewDecoder().Bytes(data); err != nil || bytes.ContainsRune(data, utf8.RuneError) {
		return "", function.NewArgErrorf(0, "it is not text in %s", name)
	}
	return string(data), nil
}

func digest(newHash func() hash.Hash, spell func([]byte) string) function.Function {
	return ofText(func(text string) (string, error) {
		h := newHash()
		_, err := io.WriteString(h, text)
		return spell(h.Sum(nil)), err
	})
}

func rsaDecrypt(ciphertext, privateKey string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(ciphertext)
	if err != nil {
		return "", function.NewArgError(0, err)
	}
	parsed, err := ssh.ParseRawPrivateKey([]byte(privateKey))
	key, ok := parsed.(*rsa.PrivateKey)
	if err != nil || !ok {
		return "", function.NewArgErrorf(1, "it is not an RSA private key in PEM")
	}
	return asText(rsa.DecryptPKCS1v15(nil, key, data)) //nolint:staticcheck // the function is defined by this padding
}

var uuidSpaces = map[string]uuid.UUID{
	"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500,
}

func uuidV5(space, name string) (string, error) {
	id, named := uuidSpaces[space]
	if !named {
		var err error
		if id, err = uuid.Parse(space); err != nil {
			return "", function.NewArgErrorf(0, "it must be dns, url, oid, x500 or a UUID")
		}
	}
	return uuid.NewSHA1(id, []byte(name)).String(), nil
}

func timeCompare(args []cty.Value) (cty.Value, error) {
	var times [2]time.Time
	for i, arg := range args {
		var err error
		if times[i], err = time.Parse(time.RFC3339, arg.AsString()); err != nil {
			return cty.NilVal, function.NewArgError(i, fmt.Errorf("it is not an RFC 3339 time: %w", err))
		}
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
}
