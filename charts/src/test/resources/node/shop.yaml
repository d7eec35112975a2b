# An ordinary web server that knows nothing of Penstock, fit for a restricted namespace.
apiVersion: v1
kind: ConfigMap
metadata: {name: nginx}
data:
  nginx.conf: |
    daemon off;
    pid /tmp/pid;
    error_log stderr;
    events {}
    http {
      map $http_user_agent $is_probe { ~^kube-probe 1; default 0; }
      log_format probe "probed";
      access_log /dev/stdout probe if=$is_probe;
      client_body_temp_path /tmp/1; proxy_temp_path /tmp/2; fastcgi_temp_path /tmp/3;
      uwsgi_temp_path /tmp/4; scgi_temp_path /tmp/5;
      server {
        listen 8080;
        location / { return 200 "$remote_addr\n"; }
      }
    }
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {app: shop}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: nginx
        image: web:test
        imagePullPolicy: Never
        command: [nginx, -e, stderr, -c, /etc/nginx/nginx.conf]
        ports: [{name: http, containerPort: 8080}]
        startupProbe: {tcpSocket: {port: http}, periodSeconds: 1, failureThreshold: 120}
        # One refusal would show: as a restart, or as a pod that is not ready.
        livenessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1}
        readinessProbe: {httpGet: {path: /, port: http}, periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1}
        # As any server needs, with or without Penstock, until the Service stops sending to it.
        lifecycle:
          preStop: {sleep: {seconds: 6}}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: config, mountPath: /etc/nginx}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: config, configMap: {name: nginx}}
      - {name: tmp, emptyDir: {}}
