apiVersion: example.graft.dev/v1alpha1
kind: Backup
metadata: {name: nightly}
spec:
  schedule: 0 3 * * *
  timeout: 1h30m
  mode: Delta
  notify: ops@example.org
  volumes:
    cache: {path: /var/cache}
    data: {path: /var/data}
