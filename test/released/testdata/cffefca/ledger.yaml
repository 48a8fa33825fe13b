provider:
  path: terraform-provider-ledger
domain: second.test
include: [ledger_item, ledger_entry, ledger_named]
dataSources: [ledger_item]
ephemeralResources: [ledger_token]
resources:
  ledger_named: {externalName: {attribute: name}}
  ledger_entry:
    references:
      value: {terraformName: ledger_item, attribute: name}
  data.ledger_item: {group: ledger, kind: Lookup}
