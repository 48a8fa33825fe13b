---
# module.service["mail"].module.identity[1].tls_locally_signed_cert.this
apiVersion: locally.tls.m.graft.dev/v1alpha1
kind: SignedCert
metadata:
  name: service-mail-identity-1-this
  namespace: stack
spec:
  forProvider:
    allowedUses:
      - server_auth
    validityPeriodHours: 720
  valuesFrom:
    - field: caCertPem
      terraformName: tls_self_signed_cert
      name: ca
      attribute: certPem
    - field: caPrivateKeyPem
      terraformName: tls_private_key
      name: ca
      attribute: privateKeyPem
    - field: certRequestPem
      terraformName: tls_cert_request
      name: service-mail-identity-1-this
      attribute: certRequestPem
