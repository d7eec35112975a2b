---
warnings: null
pod:
  metadata:
    name: shop
    labels:
      penstock.dev/inject: library
    annotations:
      penstock.dev/store-secret: valkey
      penstock.dev/injected: library
  spec:
    volumes:
    - name: data
      emptyDir: {}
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
    containers:
    - name: web
      image: shop
      env:
      - name: MODE
        value: live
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
      volumeMounts:
      - name: data
        mountPath: /data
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
      ports:
      - name: http
        containerPort: 8080
      readinessProbe:
        httpGet:
          path: /ready
          port: http
