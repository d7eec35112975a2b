apiVersion: v1
kind: ServiceAccount
metadata: {{- include "penstock.metadata" . | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "penstock.metadata" . | nindent 2 }}
spec:
  selector: {{- include "penstock.selector" . | nindent 4 }}
  ports:
  - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "penstock.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "penstock.selector" . | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "penstock.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "penstock.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "penstock.labels" . | fromYaml) .Values.operator.podLabels | toYaml | nindent 8 }}
      {{- with .Values.operator.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: penstock
      enableServiceLinks: false
      # The preStop pause, and then up to 15 s in which the leader writes its last counts.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: {{ include "penstock.image" . | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        command: [java, "@/opt/penstock/operator.args"]
        args:
        - --namespace={{ .Release.Namespace }}
        - --advertise=$(POD_IP)
        {{- range .Values.watchNamespaces }}
        - --watch-namespace={{ . }}
        {{- end }}
        - --enforcer-image={{ include "penstock.image" . }}
        - --enforcer-pull-policy={{ .Values.image.pullPolicy }}
        {{- with .Values.enforcer }}
        {{- range .pullSecrets }}
        - --enforcer-pull-secret={{ . }}
        {{- end }}
        - --enforcer-capture={{ .capture }}
        - --enforcer-cpu-request={{ .resources.requests.cpu }}
        - --enforcer-cpu-limit={{ .resources.limits.cpu }}
        - --enforcer-memory-request={{ .resources.requests.memory }}
        - --enforcer-memory-limit={{ .resources.limits.memory }}
        {{- end }}
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        ports:
        - {name: https, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        startupProbe:
          httpGet: {path: /readyz, port: metrics}
          periodSeconds: 1
          timeoutSeconds: 3
          failureThreshold: 180
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 5
        # Goes on answering the webhooks until every node has heard that this pod is leaving.
        lifecycle:
          preStop: {sleep: {seconds: 5}}
        resources: {{- toYaml .Values.operator.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 8Mi}}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels: {{- include "penstock.selector" . | nindent 12 }}
      nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") .Values.operator.nodeSelector | toYaml | nindent 8 }}
      {{- range $field := list "priorityClassName" "tolerations" "affinity" }}
      {{- with get $.Values.operator $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
      {{- range . }}
      - name: {{ quote . }}
      {{- end }}
      {{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "penstock.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "penstock.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  # From anywhere, because no selector can name the API server.
  - ports: [{port: https}]
  - ports: [{port: metrics}]
    {{- with .Values.networkPolicy.metricsFrom }}
    from: {{ toJson . }}
    {{- end }}
{{- end }}
