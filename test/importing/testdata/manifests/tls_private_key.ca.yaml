---
# tls_private_key.ca
apiVersion: private.tls.m.graft.dev/v1alpha1
kind: Key
metadata:
  name: ca
  namespace: stack
spec:
  forProvider:
    algorithm: ECDSA
    ecdsaCurve: P256
