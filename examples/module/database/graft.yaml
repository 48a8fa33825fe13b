module:
  source: ./module
  kind: Database
  # A new password needs nobody's consent.
  allowDestroy: [random_password.owner]

expose: [connection_limit, rotation]

# A team chooses no name in PostgreSQL or Vault, so it cannot take another team's.
variables:
  name: {expression: '"${object.name}-${object.hash}"'}
  vault_mount: {value: secret}
  vault_path: {expression: '"${object.namespace}/${object.name}"'}
