---
warnings: null
pod:
  metadata:
    name: shop
    labels:
      penstock.dev/inject: "true"
    annotations:
      penstock.dev/ports: "web, 9000"
      penstock.dev/store-secret: valkey
      penstock.dev/cpu-request: "2"
      penstock.dev/memory-limit: 1Gi
      penstock.dev/injected: port-name
      penstock.dev/taken-ports: "web=8080,rpc=9000"
  spec:
    containers:
    - name: web
      image: shop
      ports:
      - containerPort: 8080
      - containerPort: 9000
      - name: http-admin
        containerPort: 8081
      livenessProbe:
        httpGet:
          path: /up
          port: http-admin
      readinessProbe:
        httpGet:
          path: /ready
          port: 8080
      lifecycle:
        preStop:
          httpGet:
            path: /drain
            port: 8080
    initContainers:
    - name: penstock
      restartPolicy: Always
      args:
      - pod
      - --route=0.0.0.0:7200=$(POD_IP):8080
      - --route=0.0.0.0:7201=$(POD_IP):9000
      env:
      - name: POD_IP
        valueFrom:
          fieldRef:
            fieldPath: status.podIP
      - name: PENSTOCK_STORE
        valueFrom:
          secretKeyRef:
            name: valkey
            key: url
      - name: PENSTOCK_STORE_CA
        valueFrom:
          secretKeyRef:
            name: valkey
            key: ca.crt
            optional: true
      ports:
      - name: penstock-admin
        containerPort: 7190
      - name: web
        containerPort: 7200
      - name: rpc
        containerPort: 7201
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
          cpu: "2"
          memory: 96Mi
        limits:
          cpu: "2"
          memory: 1Gi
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
