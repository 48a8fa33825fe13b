provider:
  source: hashicorp/random
  version: 3.9.0
domain: example.org
include: [random_pet]
resources:
  random_pet:
    versions:
      # Here prefix was a list of words. The custom conversion in main.go joins and splits them.
      - name: v1alpha1
        deprecated: true
      - name: v1beta1
        changes:
          retyped: {prefix: list(string)}
