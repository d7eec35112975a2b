metadata:
  name: shop
  labels: {penstock.dev/inject: library}
  annotations: {penstock.dev/store-secret: valkey}
spec:
  volumes: [{name: data, emptyDir: {}}]
  containers:
  - name: web
    image: shop
    env: [{name: MODE, value: live}]
    volumeMounts: [{name: data, mountPath: /data}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /ready, port: http}}
