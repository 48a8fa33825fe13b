package upjetconfig

import (
	"github.com/crossplane/upjet/v2/pkg/config"

	"github.com/graft-k8s/graft/internal/testing/testprovider"
)

// PublishedModule is the import path of the folder into which upjetledger generates its provider.
const PublishedModule = "github.com/graft-k8s/graft/bench/run/_published"

// Published is like Provider, with the groups of a published provider, and a reference from a Named's value to an Item.
func Published(schema []byte) *config.Provider {
	p := config.NewProvider(schema, "ledger", PublishedModule, nil,
		config.WithRootGroup("ledger.m.upbound.io"),
		config.WithBasePackages(config.BasePackages{APIVersion: []string{"v1beta1"}}),
		config.WithIncludeList(nil),
		config.WithTerraformProvider(testprovider.SDK()),
		config.WithTerraformPluginSDKIncludeList([]string{"ledger_item$", "ledger_named$"}),
		config.WithDefaultResourceOptions(func(r *config.Resource) {
			r.ExternalName, r.UseAsync = config.IdentifierFromProvider, true
		}),
	)
	p.Resources["ledger_named"].References["value"] = config.Reference{TerraformName: "ledger_item"}
	p.ConfigureResources()
	return p
}
