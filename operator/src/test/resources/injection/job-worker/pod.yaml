metadata:
  generateName: resize-
  labels: {penstock.dev/inject: "true"}
  annotations: {penstock.dev/ports: none}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  containers:
  - {name: resize, image: resize}
