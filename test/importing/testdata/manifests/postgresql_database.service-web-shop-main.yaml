---
# module.service["Web Shop"].postgresql_database.main
apiVersion: postgresql.postgresql.m.graft.dev/v1alpha1
kind: Database
metadata:
  name: service-web-shop-main
  namespace: stack
  annotations:
    crossplane.io/external-name: web_shop
spec:
  forProvider:
    encoding: UTF8
    lcCollate: C
    lcCtype: C
    name: web_shop
    template: template0
  initProvider:
    tablespaceName: pg_default
  valuesFrom:
    - field: owner
      terraformName: postgresql_role
      name: service-web-shop-owner
      attribute: name
