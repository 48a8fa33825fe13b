provider:
  path: terraform-provider-ledger
include: [ledger_item, ledger_entry, ledger_named]
dataSources: [ledger_item]
resources:
  ledger_named: {externalName: {attribute: name}}
  data.ledger_item: {group: ledger, kind: Lookup}
