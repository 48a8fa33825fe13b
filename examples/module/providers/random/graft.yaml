provider:
  source: hashicorp/random
  version: 3.9.0
modulesOnly: true
