apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: throttleviolations.penstock.dev
spec:
  group: penstock.dev
  scope: Namespaced
  names:
    kind: ThrottleViolation
    listKind: ThrottleViolationList
    plural: throttleviolations
    singular: throttleviolation
    shortNames: [tv]
    categories: [penstock]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    selectableFields:
    - jsonPath: .spec.policy
    - jsonPath: .spec.limit
    - jsonPath: .spec.mode
    additionalPrinterColumns:
    - name: Policy
      type: string
      jsonPath: .spec.policy
    - name: Limit
      type: string
      jsonPath: .spec.limit
    - name: Key
      type: string
      jsonPath: .spec.key
    - name: Mode
      type: string
      jsonPath: .spec.mode
    - name: Count
      type: integer
      jsonPath: .spec.count
    - name: Last-Seen
      type: date
      jsonPath: .spec.lastSeen
    schema:
      openAPIV3Schema:
        description: >-
          One of the keys that a limit refuses most, or would. The operator writes these. The name ends with
          the rank, so another key may come to fill the same object.
        type: object
        required: [spec]
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The key, and how often it was refused.
            type: object
            required: [policy, limit, revision, mode, rank, key, count, firstSeen, lastSeen]
            properties:
              policy:
                description: The ThrottlePolicy's name.
                type: string
              limit:
                description: The limit's name.
                type: string
              revision:
                description: The limit's revision, as in the policy's status.
                type: string
              mode:
                description: Enforce if the requests were refused, and DryRun if they would have been.
                type: string
              rank:
                description: 1 for the limit's worst key.
                type: integer
                minimum: 1
                maximum: 10
              key:
                description: The key, or its hash unless the limit shows it. Either can be copied into an override.
                type: string
              count:
                description: Refusals over all pods. It is never too high, and may be a little too low.
                type: integer
                format: int64
                minimum: 0
              firstSeen:
                description: When the count started.
                type: string
                format: date-time
              lastSeen:
                description: The latest refusal. The object goes 24 hours after it.
                type: string
                format: date-time
