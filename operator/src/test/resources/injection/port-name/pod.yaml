metadata:
  name: shop
  labels: {penstock.dev/inject: "true"}
  annotations:
    penstock.dev/ports: web, 9000
    penstock.dev/store-secret: valkey
    penstock.dev/cpu-request: "2"
    penstock.dev/memory-limit: 1Gi
spec:
  containers:
  - name: web
    image: shop
    ports:
    - {name: web, containerPort: 8080}
    - {name: rpc, containerPort: 9000}
    - {name: http-admin, containerPort: 8081}
    livenessProbe: {httpGet: {path: /up, port: http-admin}}
    readinessProbe: {httpGet: {path: /ready, port: web}}
    lifecycle: {preStop: {httpGet: {path: /drain, port: web}}}
