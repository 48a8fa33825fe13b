provider:
  source: cyrilgdn/postgresql
  version: 1.26.0
modulesOnly: true
