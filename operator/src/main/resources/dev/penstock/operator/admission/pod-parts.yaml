# What injection adds to every pod alike. Injection.java fills in the rest.

# The pod's surroundings, as the enforcer expects them under /var/run/penstock.
volumes:
- name: penstock-pod
  downwardAPI:
    items:
    - {path: labels, fieldRef: {fieldPath: metadata.labels}}
    - {path: name, fieldRef: {fieldPath: metadata.name}}
    - {path: namespace, fieldRef: {fieldPath: metadata.namespace}}
- name: penstock-api
  projected:
    sources:
    - serviceAccountToken: {path: token, expirationSeconds: 3600}
    - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
- name: penstock-operator
  projected:
    sources:
    - serviceAccountToken: {path: token, expirationSeconds: 3600, audience: penstock}
- name: penstock-policies
  configMap: {name: penstock-policies, optional: true}
# In memory, because a volume on disk keeps the cluster autoscaler from emptying the node.
- name: penstock-cache
  emptyDir: {medium: Memory, sizeLimit: 8Mi}

volumeMounts:
- {name: penstock-pod, mountPath: /var/run/penstock/pod, readOnly: true}
- {name: penstock-api, mountPath: /var/run/penstock/api, readOnly: true}
- {name: penstock-operator, mountPath: /var/run/penstock/operator, readOnly: true}
- {name: penstock-policies, mountPath: /var/run/penstock/policies, readOnly: true}
- {name: penstock-cache, mountPath: /var/run/penstock/cache}

# The JVM unpacks its native libraries here.
tmpVolume:
  name: penstock-tmp
  emptyDir: {medium: Memory, sizeLimit: 8Mi}

sidecar:
  name: penstock
  # An init container that restarts: it starts before the application and stops after it.
  restartPolicy: Always
  args: [pod]
  env:
  - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  ports:
  - {name: penstock-admin, containerPort: 7190}
  startupProbe:
    httpGet: {path: /readyz, port: 7190}
    periodSeconds: 1
    timeoutSeconds: 3
    failureThreshold: 120
  livenessProbe:
    httpGet: {path: /healthz, port: 7190}
    periodSeconds: 10
    timeoutSeconds: 5
    failureThreshold: 3
  # This hook runs as soon as the pod begins to stop, while SIGTERM comes only once the application
  # is gone. It ends keep-alive, so that clients have moved to other pods by then.
  lifecycle:
    preStop: {exec: {command: [touch, /var/run/penstock/cache/stopping]}}
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts:
  - {name: penstock-tmp, mountPath: /tmp}

redirect:
  name: penstock-redirect
  command: [java, "@/opt/penstock/redirect.args"]
  # Only root keeps an added capability.
  securityContext:
    runAsUser: 0
    runAsNonRoot: false
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL], add: [NET_ADMIN]}
    seccompProfile: {type: RuntimeDefault}
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts:
  - {name: penstock-tmp, mountPath: /tmp}
