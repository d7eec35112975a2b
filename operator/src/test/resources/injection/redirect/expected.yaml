---
warnings:
- the preStop hook of container web passes the enforcer; list its path under exempt
  in policies
pod:
  metadata:
    generateName: shop-
    labels:
      penstock.dev/inject: "true"
    annotations:
      penstock.dev/injected: redirect
  spec:
    securityContext:
      runAsUser: 0
    fieldOfANewerKubernetes:
      kept: true
    initContainers:
    - name: penstock-redirect
      command:
      - java
      - '@/opt/penstock/redirect.args'
      securityContext:
        runAsUser: 0
        runAsNonRoot: false
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop:
          - ALL
          add:
          - NET_ADMIN
        seccompProfile:
          type: RuntimeDefault
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
      - name: penstock-tmp
        mountPath: /tmp
      image: penstock:test
      imagePullPolicy: IfNotPresent
      resources:
        requests:
          cpu: 50m
          memory: 96Mi
        limits:
          cpu: "1"
          memory: 256Mi
      args:
      - 8080=7201
      - 9000=7202
    - name: penstock
      restartPolicy: Always
      args:
      - pod
      - --route=0.0.0.0:7201=$(POD_IP):8080
      - --route=0.0.0.0:7202=$(POD_IP):9000
      - --probe=web-liveness=tcp://$(POD_IP):8080
      - --probe-timeout=web-liveness=1
      - --probe=web-readiness=http://$(POD_IP):8080/ready?of=$$(PENSTOCK_STORE)
      - --probe-timeout=web-readiness=3
      - "--probe-header=web-readiness=Host: shop.example"
      - --probe=search-startup=grpc://$(POD_IP):9000/shop.Search
      - --probe-timeout=search-startup=1
      - --probe=search-liveness=grpc://$(POD_IP):9000
      - --probe-timeout=search-liveness=1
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
        runAsUser: 65532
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
    - name: migrate
      image: shop
    - name: search
      image: search
      restartPolicy: Always
      ports:
      - name: grpc
        containerPort: 9000
      startupProbe:
        httpGet:
          path: /probes/search-startup
          port: 7190
      livenessProbe:
        httpGet:
          path: /probes/search-liveness
          port: 7190
    containers:
    - name: web
      image: shop
      ports:
      - name: http
        containerPort: 8080
      - name: metrics
        containerPort: 7200
      - name: http-quic
        containerPort: 8443
        protocol: UDP
      startupProbe:
        httpGet:
          path: /up
          port: metrics
      livenessProbe:
        periodSeconds: 30
        httpGet:
          path: /probes/web-liveness
          port: 7190
      readinessProbe:
        timeoutSeconds: 3
        httpGet:
          path: /probes/web-readiness
          port: 7190
      lifecycle:
        preStop:
          httpGet:
            path: /drain
            port: http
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
