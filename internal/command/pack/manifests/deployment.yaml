apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{.Name}}
  namespace: {{quote .Namespace}}
  labels:
    app.kubernetes.io/name: {{.Name}}
spec:
  # One replica reconciles. Both answer webhooks.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: {{.Name}}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{.Name}}
    spec:
      serviceAccountName: {{.Name}}
      # A create that is cut short needs a person to look at it. Keep this above --shutdown-grace.
      terminationGracePeriodSeconds: 1830
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/arch
                operator: In
                values:
                {{- range .Archs}}
                - {{quote .}}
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
          matchLabels:
            app.kubernetes.io/name: {{.Name}}
      containers:
      - name: graft
        image: {{quote .Image}}
        args:
        - --leader-elect
        - --webhook-service={{.Name}}
        - --shutdown-grace=30m
        ports:
        - name: metrics
          containerPort: 8080
        - name: health
          containerPort: 8081
        - name: webhook
          containerPort: 9443
        # The first start installs the CRDs, which takes minutes for the largest providers.
        startupProbe:
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 2
          failureThreshold: 600
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 5
        # The Service stops sending webhook calls before the server goes.
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        # There is no memory limit, as being killed in the middle of an apply is worse than being large.
        resources:
          requests:
            cpu: 100m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: scratch
          mountPath: /tmp
      volumes:
      - name: scratch
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: {{.Name}}
  namespace: {{quote .Namespace}}
  labels:
    app.kubernetes.io/name: {{.Name}}
spec:
  selector:
    app.kubernetes.io/name: {{.Name}}
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{.Name}}
  namespace: {{quote .Namespace}}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: {{.Name}}
