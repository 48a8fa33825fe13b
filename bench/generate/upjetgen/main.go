// Command upjetgen runs Upjet's pipeline on the AWS provider's schema, in the working folder.
//
//	upjetgen SCHEMA_FILE IMPORT_PATH
package main

import (
	"go/token"
	"log"
	"maps"
	"os"
	"strings"

	"github.com/crossplane/upjet/v2/pkg/config"
	"github.com/crossplane/upjet/v2/pkg/pipeline"
)

// beyondUpjet matches the types that are too large for Upjet, and one whose Go names clash.
var beyondUpjet = []string{
	"^aws_wafv2_(web_acl|web_acl_rule|rule_group)$",
	"^aws_quicksight_(dashboard|analysis|template)$",
	"^aws_config_configuration_recorder_status$",
}

func main() {
	schema, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.Getwd()
	if err != nil {
		log.Fatal(err)
	}
	p := config.NewProvider(schema, "aws", os.Args[2], nil, config.WithSkipList(beyondUpjet), config.WithBasePackages(config.BasePackages{}))
	maps.DeleteFunc(p.Resources, func(_ string, r *config.Resource) bool {
		return token.IsKeyword(r.ShortGroup) || token.IsKeyword(strings.ToLower(r.Kind))
	})
	p.ConfigureResources()
	pipeline.Run(p, nil, dir)
}
