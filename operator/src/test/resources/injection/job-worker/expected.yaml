---
warnings: null
pod:
  metadata:
    generateName: resize-
    labels:
      penstock.dev/inject: "true"
    annotations:
      penstock.dev/ports: none
      penstock.dev/injected: api
  spec:
    restartPolicy: Never
    automountServiceAccountToken: false
    containers:
    - name: resize
      image: resize
    initContainers:
    - name: penstock
      restartPolicy: Always
      args:
      - pod
      env:
      - name: POD_IP
        valueFrom:
          fieldRef:
            fieldPath: status.podIP
      ports:
      - name: penstock-admin
        containerPort: 7190
      startupProbe:
        httpGet:
          path: /readyz
          port: 7190
        periodSeconds: 1
        timeoutSeconds: 3
        failureThreshold: 120
      livenessProbe:
        httpGet:
          path: /healthz
          port: 7190
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: 3
      lifecycle:
        preStop:
          exec:
            command:
            - touch
            - /var/run/penstock/cache/stopping
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop:
          - ALL
        seccompProfile:
          type: RuntimeDefault
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
      - name: penstock-tmp
        mountPath: /tmp
      - name: penstock-pod
        mountPath: /var/run/penstock/pod
        readOnly: true
      - name: penstock-api
        mountPath: /var/run/penstock/api
        readOnly: true
      - name: penstock-operator
        mountPath: /var/run/penstock/operator
        readOnly: true
      - name: penstock-policies
        mountPath: /var/run/penstock/policies
        readOnly: true
      - name: penstock-cache
        mountPath: /var/run/penstock/cache
      image: penstock:test
      imagePullPolicy: IfNotPresent
      resources:
        requests:
          cpu: 50m
          memory: 96Mi
        limits:
          cpu: "1"
          memory: 256Mi
    volumes:
    - name: penstock-pod
      downwardAPI:
        items:
        - path: labels
          fieldRef:
            fieldPath: metadata.labels
        - path: name
          fieldRef:
            fieldPath: metadata.name
        - path: namespace
          fieldRef:
            fieldPath: metadata.namespace
    - name: penstock-api
      projected:
        sources:
        - serviceAccountToken:
            path: token
            expirationSeconds: 3600
        - configMap:
            name: kube-root-ca.crt
            items:
            - key: ca.crt
              path: ca.crt
    - name: penstock-operator
      projected:
        sources:
        - serviceAccountToken:
            path: token
            expirationSeconds: 3600
            audience: penstock
    - name: penstock-policies
      configMap:
        name: penstock-policies
        optional: true
    - name: penstock-cache
      emptyDir:
        medium: Memory
        sizeLimit: 8Mi
    - name: penstock-tmp
      emptyDir:
        medium: Memory
        sizeLimit: 8Mi
