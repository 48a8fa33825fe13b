apiVersion: modules.m.graft.dev/v1alpha1
kind: Database
metadata: {name: orders, namespace: team-a}
spec:
  forProvider: {connectionLimit: 20}
  writeConnectionSecretToRef: {name: orders-database}
