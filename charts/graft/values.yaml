# The providers to serve, each under its name in API groups. config and lock are graft.yaml and graft.lock,
# as values or as the files' text: --set-file providers.vault.config=graft.yaml,providers.vault.lock=graft.lock
providers: {}
#  vault:
#    config:
#      provider: {source: hashicorp/vault, version: "5.9.0", mirror: "https://mirror.example.org/providers/"}
#      include: ["vault_kv_*", vault_mount]
#    lock:
#      format: 1
#      source: registry.opentofu.org/hashicorp/vault
#      version: "5.9.0"
#      hashes:
#        linux_amd64: ["zh:..."]
#    # The text of each file of graft.frozen/, by its name.
#    frozen: {}

# The modules to serve, each under its kind in lower case. config and lock are the text of graft.yaml and graft.lock.
modules: {}
#  queue:
#    config: ...
#    lock: ...
#    # Each file of graft.modules/ in base64, by its name without .zip.
#    packages: {}
#    frozen: {}

image:
  repository: ghcr.io/graft-k8s/graft
  # The default is the chart's appVersion. A digest wins over the tag.
  tag: ""
  digest: ""
  pullSecrets: []

# One replica reconciles. All answer webhooks.
replicas: 2

# How long applies may run on when a pod is stopped. A create that is cut short needs a person to look at it.
shutdownGraceSeconds: 1800

# Further flags of graft run, such as --poll=5m.
args: []

# graft's environment, as in a container. A mirror's token goes here, as TF_TOKEN_mirror_example_org.
env: []
envFrom: []

# Further certificate authorities, in PEM, for mirrors and for the providers' own connections.
certificates: ""

# A provider sees a mounted file only if args has --sandbox-read for it.
volumes: []
volumeMounts: []

serviceAccount:
  # For a cloud's workload identity.
  annotations: {}

rbac:
  # Add the viewer and editor roles to Kubernetes' own view, edit and admin.
  aggregate: false

monitoring:
  # These two need the Prometheus Operator.
  podMonitor: false
  # They select the series of the PodMonitor.
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For the selectors of your Prometheus.
  labels: {}

# There is no memory limit, as being killed in the middle of an apply is worse than being large.
resources:
  requests:
    cpu: 100m
    memory: 256Mi

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
