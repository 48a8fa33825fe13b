package install

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"

	"github.com/graft-k8s/graft/internal/textfile"
)

// Limits on a CLI configuration. The parser has none of its own on nesting.
const (
	maxSettingsSize     = 1 << 20
	maxSettingsBrackets = 10_000
)

// read adds the settings of one file. OpenTofu's CLI configuration is in HCL 1, or in JSON. HCL 2 would refuse
// much that such files hold, such as the quoted keys of dev_overrides.
func (s *settings) read(path string) (err error) {
	text, err := textfile.Read(path, maxSettingsSize)
	if err != nil {
		return err
	}
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxSettingsBrackets {
		return fmt.Errorf("it is over the limit of %d blocks and lists", maxSettingsBrackets)
	}
	defer func() {
		// HCL 1 panics on some strings and numbers that its own scanner has accepted, and may quote a token.
		if recover() != nil {
			err = errors.New("a string or a number in it is malformed")
		}
	}()
	file, err := hcl.ParseBytes(text)
	if err != nil {
		return err
	}
	var content struct {
		Credentials map[string]struct {
			Token string `hcl:"token"`
		} `hcl:"credentials"`
		Helpers map[string]struct {
			Args []string `hcl:"args"`
		} `hcl:"credentials_helper"`
		Hosts map[string]struct {
			Services map[string]any `hcl:"services"`
		} `hcl:"host"`
	}
	if err := hcl.DecodeObject(&content, file); err != nil {
		return err
	}
	for host, credentials := range content.Credentials {
		s.tokens[strings.ToLower(host)] = credentials.Token
	}
	for host, block := range content.Hosts {
		urls := map[string]string{}
		for service, value := range block.Services {
			urls[service], _ = value.(string) // that for logins is an object
		}
		s.services[strings.ToLower(host)] = urls
	}
	for name, helper := range content.Helpers {
		s.helper = append([]string{name}, helper.Args...)
	}
	return s.readMethods(file.Node.(*ast.ObjectList).Filter("provider_installation"))
}

// readMethods keeps the methods' order, which decoding into a struct would lose.
func (s *settings) readMethods(blocks *ast.ObjectList) error {
	for _, block := range blocks.Items {
		if s.methods == nil {
			s.methods = []method{}
		}
		// The parser of JSON has already put each method's name among the block's keys.
		items := []*ast.ObjectItem{block}
		if body, ok := block.Val.(*ast.ObjectType); ok && len(block.Keys) == 0 {
			items = body.List.Items
		}
		for _, item := range items {
			if err := s.readMethod(item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *settings) readMethod(item *ast.ObjectItem) error {
	if len(item.Keys) == 0 {
		return nil
	}
	switch kind := item.Keys[0].Token.Value(); kind {
	case direct, networkMirror, filesystemMirror:
		var m method
		err := hcl.DecodeObject(&m, item.Val)
		m.Kind = kind.(string)
		s.methods = append(s.methods, m)
		return err
	case "dev_overrides":
		return hcl.DecodeObject(&s.overrides, item.Val)
	}
	return nil
}
