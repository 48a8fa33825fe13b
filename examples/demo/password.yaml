apiVersion: random.random.m.graft.dev/v1alpha1
kind: Password
metadata:
  name: database
spec:
  forProvider:
    length: 24
    special: false
  writeConnectionSecretToRef:
    name: database-password
