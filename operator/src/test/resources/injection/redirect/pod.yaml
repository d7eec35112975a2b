# Every kind of probe, a native sidecar of the application's own, and a field from the future.
metadata:
  generateName: shop-
  labels: {penstock.dev/inject: "true"}
spec:
  securityContext: {runAsUser: 0}
  fieldOfANewerKubernetes: {kept: true}
  initContainers:
  - {name: migrate, image: shop}
  - name: search
    image: search
    restartPolicy: Always
    ports: [{name: grpc, containerPort: 9000}]
    startupProbe: {grpc: {port: 9000, service: shop.Search}}
    livenessProbe: {grpc: {port: 9000, service: null}}
  containers:
  - name: web
    image: shop
    ports:
    - {name: http, containerPort: 8080}
    - {name: metrics, containerPort: 7200}
    - {name: http-quic, containerPort: 8443, protocol: UDP}
    startupProbe: {httpGet: {path: /up, port: metrics}}
    livenessProbe: {tcpSocket: {port: 8080}, periodSeconds: 30}
    readinessProbe:
      httpGet:
        path: ready?of=$(PENSTOCK_STORE)
        port: http
        httpHeaders: [{name: Host, value: shop.example}]
      timeoutSeconds: 3
    lifecycle: {preStop: {httpGet: {path: /drain, port: http}}}
