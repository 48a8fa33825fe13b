{{- $name := include "graft.name" .}}
{{- include "graft.checkValues" .Values}}
{{- $providers := include "graft.providers" . | fromJson -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{$name}}
  namespace: {{.Release.Namespace | quote}}
  labels: {{- include "graft.labels" . | nindent 4}}
spec:
  replicas: {{int .Values.replicas}}
  # The first start fetches the providers and installs the CRDs, which takes minutes for the largest.
  progressDeadlineSeconds: 1500
  selector:
    matchLabels: {{- include "graft.selector" . | nindent 6}}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        {{- include "graft.labels" . | nindent 8}}
        {{- with .Values.podLabels}}{{toYaml . | nindent 8}}{{end}}
      annotations:
        # graft reads its files at the start only, so a change must start new pods.
        checksum/files: {{list (include "graft.projects" . | fromJson) (.Values.certificates | default "") | toJson | sha256sum | quote}}
        {{- with .Values.podAnnotations}}{{toYaml . | nindent 8}}{{end}}
    spec:
      serviceAccountName: {{$name}}
      terminationGracePeriodSeconds: {{add .Values.shutdownGraceSeconds 30}}
      nodeSelector: {{merge (dict "kubernetes.io/os" "linux") (.Values.nodeSelector | default dict) | toJson}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: kubernetes.io/arch, operator: In, values: {{toJson $providers.archs}}}
      {{- with .Values.tolerations}}
      tolerations: {{toJson .}}
      {{- end}}
      {{- with .Values.priorityClassName}}
      priorityClassName: {{. | quote}}
      {{- end}}
      {{- with .Values.image.pullSecrets}}
      imagePullSecrets: {{toJson .}}
      {{- end}}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "graft.selector" . | nindent 12}}
      containers:
      - name: graft
        {{- with .Values.image}}
        {{- $version := ternary (printf "@%s" .digest) (printf ":%s" (.tag | default $.Chart.AppVersion)) (not (empty .digest))}}
        image: {{print .repository $version | quote}}
        {{- end}}
        args:
        - run
        {{- range $provider, $_ := include "graft.projects" . | fromJson}}
        - --config=/etc/graft/{{$provider}}/graft.yaml
        {{- end}}
        - --fill-roles={{$name}}
        - --webhook-service={{$name}}
        - --shutdown-grace={{int .Values.shutdownGraceSeconds}}s
        {{- range .Values.args}}
        - {{. | quote}}
        {{- end}}
        {{- with .Values.env}}
        env: {{toJson .}}
        {{- end}}
        {{- with .Values.envFrom}}
        envFrom: {{toJson .}}
        {{- end}}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        - {name: webhook, containerPort: 9443}
        startupProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 2
          failureThreshold: 600
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        # The Service stops sending webhook calls before the server goes.
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        resources: {{toJson .Values.resources}}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        # The providers are fetched into /tmp/cache.
        - {name: scratch, mountPath: /tmp}
        {{- range $provider, $_ := include "graft.projects" . | fromJson}}
        - {name: project-{{$provider}}, mountPath: /etc/graft/{{$provider}}, readOnly: true}
        {{- end}}
        {{- if .Values.certificates}}
        - {name: certificates, mountPath: /etc/ssl/certs/more.crt, subPath: more.crt, readOnly: true}
        {{- end}}
        {{- range .Values.volumeMounts}}
        - {{toJson .}}
        {{- end}}
      volumes:
      - {name: scratch, emptyDir: {}}
      {{- range $provider, $files := include "graft.projects" . | fromJson}}
      - name: project-{{$provider}}
        configMap:
          name: {{$name}}-project-{{$provider}}
          items:
          - {key: graft.yaml, path: graft.yaml}
          {{- if $files.lock}}
          - {key: graft.lock, path: graft.lock}
          {{- end}}
          {{- range $file, $_ := $files.frozen}}
          - {key: {{printf "frozen.%s" $file | quote}}, path: {{printf "graft.frozen/%s" $file | quote}}}
          {{- end}}
          {{- range $file, $_ := $files.packages}}
          - {key: {{printf "package.%s.zip" $file | quote}}, path: {{printf "graft.modules/%s.zip" $file | quote}}}
          {{- end}}
      {{- end}}
      {{- if .Values.certificates}}
      - {name: certificates, configMap: {name: {{$name}}-certificates}}
      {{- end}}
      {{- range .Values.volumes}}
      - {{toJson .}}
      {{- end}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{$name}}
  namespace: {{.Release.Namespace | quote}}
  labels: {{- include "graft.labels" . | nindent 4}}
spec:
  selector: {{- include "graft.selector" . | nindent 4}}
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{$name}}
  namespace: {{.Release.Namespace | quote}}
  labels: {{- include "graft.labels" . | nindent 4}}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "graft.selector" . | nindent 6}}
