provider:
  path: terraform-provider-random
domain: second.test
include: [random_password]
