provider:
  source: hashicorp/vault
  version: 5.9.0
modulesOnly: true
