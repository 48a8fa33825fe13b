package manual

import (
	"encoding/json"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
)

// cloud checks a page's manifests against the CRDs that its chart values lead to.
// No graft serves those kinds, so the provider is asked for its schema and is never configured.
func cloud(provider string) walk {
	return walk{slow: true,
		prepare: func(r *reader) {
			r.connectToEmptyCluster()
			r.Run("kubectl create namespace team-a && kubectl create namespace platform")
			var values struct {
				Providers map[string]struct{ Config json.RawMessage }
			}
			if err := yaml.Unmarshal([]byte(r.block("# values.yaml")), &values); err != nil {
				r.t.Fatal(err)
			}
			r.Save(provider+"/graft.yaml", string(values.Providers[provider].Config))
			r.installCRDs(provider)
		},
		blocks: map[string]func(*reader, manual.Block){"apiVersion:": func(r *reader, b manual.Block) {
			if err := r.admit(b.Text); err != nil {
				r.t.Errorf("%s: %v", b.Position, err)
			}
		}},
	}
}

// installCRDs installs those of the graft.yaml in a folder.
func (r *reader) installCRDs(folder string) {
	r.Run(fmt.Sprintf("graft generate --config %s/graft.yaml --out %[1]s && kubectl create -f %[1]s/crds", folder))
	r.Run(fmt.Sprintf("kubectl wait -f %s/crds --for condition=Established --timeout %s", folder, testenv.Patience))
}
