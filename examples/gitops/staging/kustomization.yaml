# Every policy is a dry run here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: staging
resources: [../base]
patches:
- target: {kind: ThrottlePolicy}
  patch: |
    - {op: add, path: /spec/mode, value: DryRun}
