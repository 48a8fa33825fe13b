package simulation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing/fstest"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// This file is the module of the histories that have one, and what its objects ask for.

const moduleKind = "Site"

const moduleYAML = `
module: {source: ./site, kind: Site, upgrades: Automatic}
variables:
  name: {expression: object.name}
`

// The note of each resource is the object's name and its role, by which the rules know it in every revision.
const firstRevision = `
variable "name" {}
variable "value" { type = string }
variable "zone" { type = string }
variable "edge" { type = string }
variable "size" { type = number }
variable "password" {
  type      = string
  sensitive = true
}

resource "ledger_item" "net" {
  note     = "${var.name} net"
  zone     = var.zone
  value    = var.value
  password = var.password
}

resource "ledger_item" "node" {
  count  = var.size
  note   = "${var.name} node${count.index}"
  zone   = var.zone
  parent = ledger_item.net.id
}

resource "ledger_item" "front" {
  note = "${var.name} front"
  zone = var.edge
  lifecycle { create_before_destroy = true }
}

resource "ledger_named" "alias" {
  note   = "${var.name} alias"
  name   = "${var.name}-alias"
  parent = ledger_item.front.id
  value  = "for ${nonsensitive(var.password)}"
}

data "ledger_item" "net" { id = ledger_item.net.id }

# The count is unknown while the net changes, and the fallback is for an error that must never count as one.
resource "ledger_item" "late" {
  count = try(data.ledger_item.net.id, "") == "" ? 0 : 1
  note  = "${var.name} late"
}

resource "terraform_data" "copy" { input = ledger_item.net.secret }

output "net" { value = ledger_item.net.id }
output "echo" { value = [ledger_named.alias.value, terraform_data.copy.output, { (var.password) = [] }] }
output "token" {
  value     = ledger_item.net.secret
  sensitive = true
}
`

var secondRevision = strings.Replace(firstRevision, `"ledger_item" "node"`, `"ledger_item" "worker"`, 1) + `
moved {
  from = ledger_item.node
  to   = ledger_item.worker
}

resource "ledger_item" "extra" { note = "${var.name} extra" }
`

// moduleAPIs has the module's API in each release. The second has both revisions.
var moduleAPIs = sync.OnceValue(func() (apis [2]*kind.API) {
	var revisions []*kind.Revision
	for i, text := range []string{firstRevision, secondRevision} {
		files := &module.Package{Files: fstest.MapFS{"main.tf": {Data: []byte(text)}}}
		tree := must(module.Load(module.Location{Package: files}, module.Options{}))
		load := func() (*module.Tree, error) { return tree, nil }
		revisions = append([]*kind.Revision{{ID: fmt.Sprint("r", i), Load: load}}, revisions...)
		apis[i] = must(kind.NewModule(must(config.Parse("graft.yaml", []byte(moduleYAML))), kind.SchemaOf(tree.Root), nil))
		apis[i].Module().Module.Revisions = revisions
	}
	return apis
})

func (p *process) moduleOptions(shared *cluster.Cluster, provider reconcile.Options) reconcile.Options {
	o := provider
	o.API, o.Parallelism = cmp.Or(p.world.settings.module, moduleAPIs()[p.release]), p.world.settings.parallelism
	o.Providers = map[string]reconcile.Options{"hashicorp/ledger": provider}
	o.Resolver = &inputs.Resolver{API: o.API, Source: inputs.Live{Cluster: shared}}
	p.peers.Add(o.Resolver)
	return o
}

// variables is the spec.forProvider of a module's object. A size below zero is an error in the module.
type variables struct {
	Value             string                       `json:"value"`
	Zone              string                       `json:"zone"`
	Edge              string                       `json:"edge"`
	Size              int                          `json:"size"`
	PasswordSecretRef *xpv2.LocalSecretKeySelector `json:"passwordSecretRef"`
}

func variablesOf(obj *managed.Object) (v variables) {
	check(json.Unmarshal(obj.Spec.ForProvider, &v))
	return v
}

// zones returns the zone of each role that the variables call for in the first revision.
func (v variables) zones() map[string]string {
	zones := map[string]string{"net": v.Zone, "front": v.Edge, "alias": "", "late": ""}
	for i := range v.Size {
		zones[fmt.Sprint("node", i)] = v.Zone
	}
	return zones
}

func (v values) role() string {
	_, role, _ := strings.Cut(v.note, " ")
	return role
}

// resourcesOf returns those that exist of a module's object.
func (w *world) resourcesOf(s *subject) (found []*resource) {
	for _, r := range w.ledger.resources {
		if !r.gone && strings.HasPrefix(r.note, s.name+" ") {
			found = append(found, r)
		}
	}
	return found
}

// recordKeysOf returns those of a module's object and of its instances.
func (w *world) recordKeysOf(s *subject) (keys []key) {
	for _, k := range w.store.keys(secrets) {
		if r := w.store.objects[k].record; r != nil && r.live() && w.subjectNamed(r.Object.Name) == s {
			keys = append(keys, k)
		}
	}
	return keys
}
