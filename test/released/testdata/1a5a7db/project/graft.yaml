provider:
  source: registry.example.com/acme/tls
  version: 4.1.0
  mirror: mirror
resources:
  tls_cert_request:
    versions:
      - name: v1alpha1
      - name: v1alpha2
  tls_locally_signed_cert:
    versions:
      - name: v1alpha1
      - name: v1alpha2
  tls_self_signed_cert:
    versions:
      - name: v1alpha1
      - name: v1alpha2
