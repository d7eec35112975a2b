apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: throttleholds.penstock.dev
spec:
  group: penstock.dev
  scope: Namespaced
  names:
    kind: ThrottleHold
    listKind: ThrottleHoldList
    plural: throttleholds
    singular: throttlehold
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Policy, type: string, jsonPath: .spec.policy}
    - {name: Pool, type: string, jsonPath: .spec.pool}
    - {name: ID, type: string, jsonPath: .spec.id}
    - {name: Size, type: string, jsonPath: .spec.size}
    - {name: Expires, type: string, jsonPath: .spec.expiresAt, priority: 1}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    selectableFields:
    - jsonPath: .spec.policy
    - jsonPath: .spec.pool
    - jsonPath: .spec.id
    schema:
      openAPIV3Schema:
        type: object
        description: >-
          One item in a pool of a ThrottlePolicy. The operator writes it when a service puts a hold.
          Deleting it frees the item's room.
        required: [spec]
        properties:
          spec:
            type: object
            description: The item.
            required: [policy, pool, id, size]
            x-kubernetes-validations:
            - rule: self.policy == oldSelf.policy && self.pool == oldSelf.pool && self.id == oldSelf.id
              message: policy, pool and id cannot be changed
            properties:
              policy:
                type: string
                description: The name of the ThrottlePolicy. The hold outlives it.
                maxLength: 253
              pool:
                type: string
                description: The name of the limit that is the pool.
                maxLength: 63
              id:
                type: string
                description: The id that the service gave the item.
                minLength: 1
                maxLength: 1024
              size:
                type: string
                description: The item's size, as an amount such as 612M; at most 500T.
                maxLength: 17
                pattern: ^[0-9]{1,15}([KMGT]i?)?$
              expiresAt:
                type: string
                format: date-time
                description: When the hold ends unless it is put again. Without it, the hold stays.
          written:
            type: object
            description: >-
              The operator's note of which write this was. It lets a new leader take back a write
              that an old one never confirmed.
            required: [batch]
            properties:
              batch:
                type: integer
                format: int64
                minimum: 0
                maximum: 1000000000000000
                description: The write's number in the ConfigMap penstock-ledger.
              replaced:
                type: object
                description: What the hold was before that write. Absent if the write created it.
                required: [size]
                properties:
                  size:
                    type: string
                    description: The earlier size.
                    maxLength: 17
                  expiresAt:
                    type: string
                    format: date-time
                    description: The earlier expiry.
