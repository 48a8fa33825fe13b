package inputs_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestEveryFormOfReferenceFollowsTheSameRules(t *testing.T) {
	for form, format := range map[string]string{
		"Ref field":  "forProvider: {valueRef: {name: %s, namespace: %s}}",
		"valuesFrom": "valuesFrom: [{field: value, terraformName: ledger_item, name: %s, namespace: %s}]",
		"expression": "valuesFrom: [{field: value, expression: ledger_item.%s.id, namespace: %s}]",
	} {
		t.Run(form, func(t *testing.T) {
			w := newWorld(t)
			to := func(name, namespace string) inputs.Request { return w.request(t, fmt.Sprintf(format, name, namespace)) }

			in := session.Must(w.resolver.Inputs(t.Context(), to("a", "team")))(t)
			expect.Equal(t, "the value", ctypath.StringAt(in.Config, "value"), "id-a")
			expect.Equal(t, "the dependencies", fmt.Sprint(in.DependsOn), "[Item team/a]")

			expect.Contains(t, w.outcome(t, to("none", "team"), "value"), "Item team/none does not exist")
			_, err := w.resolver.Inputs(t.Context(), to("new", "team"))
			missing, _ := errors.AsType[*inputs.Unavailable](err)
			expect.Equal(t, "what is awaited", fmt.Sprint(missing.Awaited), "[Item team/new]")

			expect.Contains(t, w.outcome(t, to("a", "other"), "value"), "--allow-cross-namespace-references")
			expect.Equal(t, "what was read", fmt.Sprint(w.tracked), "[Item team/a Item team/none Item team/new]")
			w.resolver.Policy.CrossNamespace = true
			expect.Equal(t, "across namespaces", w.outcome(t, to("a", "other"), "value"), "value=id-other;")

			w.err = errors.New("no answer")
			expect.Equal(t, "a failed read", w.outcome(t, to("a", "team"), "value"), "no answer")
		})
	}
}

func TestWhatASpecResolvesTo(t *testing.T) {
	w := newWorld(t)
	from := func(fields string) string { return "valuesFrom: [{field: value, " + fields + "}]" }
	for spec, want := range map[string]string{
		from("terraformName: aws_vpc, name: main"):                           "value=vpc-1;",
		from("terraformName: aws_vpc, name: twice"):                          "is in two API groups",
		from("terraformName: ledger_itme, name: a"):                          `did you mean "ledger_item"`,
		from("terraformName: ledger_item, name: a, attribute: zone"):         "has no value for zone",
		from("terraformName: ledger_item, name: a, attribute: zoen"):         `there is no field "zoen"`,
		from("terraformName: ephemeral.ledger_token, name: a"):               "an ephemeral value is never stored",
		from("expression: 'upper(configmap.settings.size)'"):                 "value=LARGE;",
		from("expression: configmap.none.size"):                              "ConfigMap team/none does not exist",
		from("expression: self.id"):                                          "self stands only in connectionSecret",
		from("expression: 'provider::aws::arn_parse(1)'"):                    "provider aws does not run in this process",
		"dependsOn: [ledger_item.a, ledger_item.new]":                        "spec.dependsOn[1]: waiting for Item team/new",
		"forProvider: {value: literal, valueRef: {name: a}}":                 "value=literal;",
		"forProvider: {valueRef: {name: x, policy: {resolution: Optional}}}": "value=;",
	} {
		t.Run(spec, func(t *testing.T) { expect.Contains(t, w.outcome(t, w.request(t, spec), "value"), want) })
	}
}

func TestAnOptionalValueStaysWhileItsReferentIsReplaced(t *testing.T) {
	w := newWorld(t)
	req := w.request(t, "valuesFrom: [{field: value, terraformName: ledger_item, name: replaced, optional: true}]")
	expect.Equal(t, "before the first create", w.outcome(t, req, "value"), "value=;")
	req.Exists = true
	expect.Contains(t, w.outcome(t, req, "value"), "waiting for Item team/replaced")
}

func TestASelectorKeepsItsChoice(t *testing.T) {
	w := newWorld(t)
	label := func(name string) {
		obj := fixture.Item(t, name, "")
		obj.Labels = map[string]string{"role": "network"}
		w.objects, w.referents["team/"+name] = append(w.objects, obj), w.item("id-"+name)
	}
	req := w.request(t, "forProvider: {valueSelector: {matchLabels: {role: network}}}")
	label("self")
	expect.Contains(t, w.outcome(t, req, "value"), "no Item matches the selector")

	label("second")
	req.Selections = session.Must(w.resolver.Inputs(t.Context(), req))(t).Selections
	label("first")
	expect.Equal(t, "with a better match", w.outcome(t, req, "value"), "value=id-second;")
	delete(w.referents, "team/second")
	expect.Contains(t, w.outcome(t, req, "value"), "which the selector chose, does not exist")

	req.Object = fixture.Item(t, "self",
		"forProvider: {valueSelector: {matchLabels: {role: network}, policy: {resolve: Always}}}")
	expect.Equal(t, "with resolve: Always", w.outcome(t, req, "value"), "value=id-first;")
}

func TestCheckReadsNothing(t *testing.T) {
	w := newWorld(t)
	w.resolver.Source = nil
	checked := w.resolver.Check(t.Context(), w.Item(), fixture.Item(t, "self",
		"valuesFrom: [{field: value, expression: ledger_item.a.zoen}, {field: zone, expression: aws_vpc.main.id}]"))
	expect.Contains(t, checked.Faults.Error(), "spec.valuesFrom[0].expression", "zoen")
	expect.Equal(t, "the types of other processes", len(checked.Foreign), 1)
	expect.Equal(t, "that type", checked.Foreign[0].TerraformName, "aws_vpc")
}
