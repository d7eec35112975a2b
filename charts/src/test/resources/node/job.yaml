apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {penstock.dev/inject: "true"}
      annotations: {penstock.dev/ports: none}
    spec:
      restartPolicy: Never
      containers:
      # Fails unless the enforcer answers from the container's first moment.
      - name: work
        image: web:test
        imagePullPolicy: Never
        command: [bash, -c, "exec 3<>/dev/tcp/127.0.0.1/7191"]
