# The schema gives shape, bounds and help. It has no defaults in spec, so that enforcers older than the
# operator are sent only what the user wrote, and no patterns for amounts and durations, so that a mistake
# in one is explained by the validator and not by a regex.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: throttlepolicies.penstock.dev
spec:
  group: penstock.dev
  scope: Namespaced
  names:
    kind: ThrottlePolicy
    listKind: ThrottlePolicyList
    plural: throttlepolicies
    singular: throttlepolicy
    shortNames: [tp]
    categories: [penstock]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Mode
      type: string
      jsonPath: .status.mode
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Pods
      type: string
      jsonPath: .status.pods
    - name: Refused
      type: integer
      jsonPath: .status.refused
    - name: Would-Refuse
      type: integer
      jsonPath: .status.wouldRefuse
    - name: Status
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: Limits on the requests, work and items of the pods that it selects.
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
            description: Which pods are throttled, and how.
            type: object
            required: [selector, limits]
            properties:
              selector:
                description: The pods of this namespace that enforce this policy. {} selects all.
                type: object
                properties:
                  matchLabels:
                    description: Labels that a pod must have.
                    type: object
                    maxProperties: 256
                    additionalProperties:
                      type: string
                      maxLength: 63
                  matchExpressions:
                    description: Requirements that a pod's labels must all meet.
                    type: array
                    maxItems: 256
                    items:
                      description: A requirement on one label.
                      type: object
                      required: [key, operator]
                      properties:
                        key:
                          description: The label's key.
                          type: string
                        operator:
                          description: How the label relates to values.
                          type: string
                          enum: [In, NotIn, Exists, DoesNotExist]
                        values:
                          description: The values for In and NotIn.
                          type: array
                          maxItems: 256
                          items:
                            type: string
                            maxLength: 63
              mode:
                description: >-
                  Enforce (the default) refuses requests. DryRun only counts what would be refused. Disabled
                  does nothing.
                type: string
                enum: [Enforce, DryRun, Disabled]
              expiresAt:
                description: >-
                  From this time on the policy is Disabled, so that an emergency policy undoes itself.
                type: string
                format: date-time
              exempt:
                description: Requests that no limit of this policy touches.
                type: array
                maxItems: 1000
                items: &match
                  description: Holds for a request if all of its fields do.
                  type: object
                  properties:
                    path:
                      description: >-
                        Literal segments, where {name} stands for any one segment and a final /* for the
                        prefix itself and all below it. Letter case and the query are ignored. A gRPC method
                        is its path.
                      type: string
                      maxLength: 1024
                    methods:
                      description: HTTP methods. GET covers HEAD.
                      type: array
                      minItems: 1
                      maxItems: 32
                      items:
                        type: string
                    host:
                      description: A host, exact or as *.example.com. Port and letter case are ignored.
                      type: string
                      maxLength: 260
                    headers:
                      description: >-
                        Headers that must all be present, and fit their value or regex if they have one.
                      type: array
                      maxItems: 32
                      items:
                        description: A condition on one header.
                        type: object
                        required: [name]
                        properties:
                          name:
                            description: The header's name, in any letter case.
                            type: string
                            maxLength: 256
                          value: &value
                            description: The exact value. Cannot be combined with regex.
                            x-kubernetes-int-or-string: true
                          regex: &regex
                            description: An RE2 regex that the whole value must fit.
                            type: string
                            maxLength: 1024
                    query:
                      description: Query parameters that must be present and, if a value or regex is given, fit it.
                      type: array
                      maxItems: 32
                      items:
                        description: A condition on one query parameter, after decoding.
                        type: object
                        required: [name]
                        properties:
                          name:
                            description: The parameter's name.
                            type: string
                            maxLength: 256
                          value: *value
                          regex: *regex
                    claims:
                      description: Claims that a verified token must have. An array fits if any element does. Needs spec.jwt.
                      type: array
                      maxItems: 32
                      items:
                        description: A condition on one claim. Numbers and booleans are read as their text.
                        type: object
                        required: [name]
                        properties:
                          name:
                            description: The claim's name, or a JSON Pointer such as /realm_access/roles.
                            type: string
                            maxLength: 256
                          value: *value
                          regex: *regex
                          issuer:
                            description: Whose claim it must be. Required if spec.jwt has several issuers.
                            type: string
                    clientIPs:
                      description: >-
                        Addresses or CIDR ranges, one of which must hold the client's address. Needs
                        spec.trustedProxies.
                      type: array
                      minItems: 1
                      maxItems: 10000
                      items:
                        type: string
              trustedProxies:
                description: >-
                  Addresses or CIDR ranges of the peers whose X-Forwarded-For is believed. Required if client
                  addresses are used; [] trusts none.
                type: array
                maxItems: 10000
                items:
                  type: string
              clientIPHeader:
                description: >-
                  The header in which trustedProxies name the client: X-Forwarded-For (the default), Forwarded, or
                  one with a single address, such as X-Real-IP.
                type: string
                maxLength: 256
              jwt:
                description: Whose tokens count, for claims in keys and matches. A bad token is not refused, but has no claims.
                type: array
                maxItems: 16
                items:
                  description: One issuer.
                  type: object
                  required: [issuer, audiences]
                  properties:
                    issuer:
                      description: The token's iss.
                      type: string
                      maxLength: 1024
                    audiences:
                      description: The token's aud must have one of these, or its client_id if it has no aud. ["*"] accepts any.
                      type: array
                      minItems: 1
                      maxItems: 32
                      items:
                        x-kubernetes-int-or-string: true
                    jwksURI:
                      description: >-
                        Where the public keys are: HTTPS, or HTTP to loopback or to a name in .svc. Defaults to what the
                        issuer's OpenID discovery document says.
                      type: string
                      maxLength: 1024
                    jwks:
                      description: The public keys themselves, as JWKS text, in place of jwksURI.
                      type: string
                      maxLength: 65536
                    from:
                      description: Where requests carry the token. Defaults to the header Authorization.
                      type: object
                      properties:
                        header:
                          description: The name of a request header.
                          type: string
                          maxLength: 256
                        cookie:
                          description: The name of a cookie.
                          type: string
                          maxLength: 256
              rateLimitHeaders:
                description: Whether admitted responses carry RateLimit headers too. Defaults to false.
                type: boolean
              timeZone:
                description: The IANA time zone in which quotas reset, such as Europe/Berlin. Defaults to UTC.
                type: string
              limits:
                description: >-
                  The limits. Every one that matches a request applies, and a refused request costs none of
                  them anything.
                type: array
                maxItems: 256
                items:
                  description: One limit. It has exactly one of rate, budget, concurrency and pool.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: >-
                        A DNS label, unique in this policy. A limit keeps its state across edits while its
                        name, kind and key stay the same.
                      type: string
                      maxLength: 63
                      pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                    mode:
                      description: This limit's own mode. The weaker of this and spec.mode holds.
                      type: string
                      enum: [Enforce, DryRun, Disabled]
                    match:
                      description: >-
                        The limit applies to a request that fits any entry. Defaults to every request.
                      type: array
                      minItems: 1
                      maxItems: 1000
                      items: *match
                    except:
                      description: The limit does not apply to a request that fits any entry.
                      type: array
                      maxItems: 1000
                      items: *match
                    key:
                      description: >-
                        The parts that together name a caller. Requests with a part missing or
                        empty share the key (none).
                      type: array
                      minItems: 1
                      maxItems: 8
                      items:
                        description: Exactly one of header, query, cookie, pathParam, clientIP, claim and principal.
                        type: object
                        properties:
                          header: &header
                            description: The name of a request header.
                            type: string
                            maxLength: 256
                          query: &query
                            description: The name of a query parameter.
                            type: string
                            maxLength: 256
                          cookie: &cookie
                            description: The name of a cookie.
                            type: string
                            maxLength: 256
                          pathParam: &pathParam
                            description: The name of a {name} segment that every path of match has.
                            type: string
                            maxLength: 256
                          clientIP: &clientIP
                            description: >-
                              true for the client's address; IPv6 counts by its /64. Needs
                              spec.trustedProxies.
                            type: boolean
                          show: &show
                            description: >-
                              Whether reports, events and logs carry the value itself and not its hash.
                              Defaults to false for a header, query or cookie, and otherwise to true.
                            type: boolean
                          claim: &claim
                            description: A claim of a verified token, by name or JSON Pointer. Needs spec.jwt.
                            type: string
                            maxLength: 256
                          principal: &principal
                            description: true for the user that the application has authenticated. Only the library and the local API know it.
                            type: boolean
                          ignoreCase: &ignoreCase
                            description: Whether values that differ only in letter case are one key. Defaults to false.
                            type: boolean
                          fallback:
                            description: The part to use when this one is missing. Its values never share a bucket with this one's.
                            type: object
                            properties:
                              header: *header
                              query: *query
                              cookie: *cookie
                              pathParam: *pathParam
                              clientIP: *clientIP
                              claim: *claim
                              principal: *principal
                              show: *show
                              ignoreCase: *ignoreCase
                    maxKeys:
                      description: >-
                        How many keys a pod tracks. Past that it forgets those that have spent least.
                        Defaults to 1000000.
                      x-kubernetes-int-or-string: true
                      minimum: 1
                      maximum: 1000000000
                    refusal:
                      description: Changes to the answer that a refused client gets.
                      type: object
                      properties:
                        status:
                          description: The HTTP status, in place of 429 or 503.
                          x-kubernetes-int-or-string: true
                          minimum: 400
                          maximum: 599
                        type:
                          description: A URI for the type member of the problem document.
                          type: string
                          maxLength: 1024
                        headers:
                          description: Further response headers, such as those for CORS.
                          type: object
                          maxProperties: 32
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                    rate:
                      description: >-
                        Limits requests, paid in advance. Each takes one token from perKey and one from total.
                      type: object
                      required: [scope]
                      properties:
                        scope: &scope
                          description: >-
                            Pod gives each pod these buckets. Cluster shares them among all the selected pods.
                          type: string
                          enum: [Pod, Cluster]
                        perKey: &perKey
                          description: A bucket for each key. Needs key.
                          type: object
                          required: [limit]
                          properties: &bucket
                            limit: &limit
                              description: >-
                                How many tokens the bucket gains, evenly, over each per. An amount such as
                                200, 200K or 1.5Gi. With 0 the bucket is always empty.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                            per: &per
                              description: >-
                                The time in which the bucket gains its limit, such as 250ms, 1s, 1m30s, 3h or
                                1d.
                              x-kubernetes-int-or-string: true
                            burst: &burst
                              description: >-
                                How many tokens the bucket holds, and starts with. Defaults to limit.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                            resets: &resets
                              description: >-
                                In place of per and burst, makes this a quota of exactly limit in each
                                calendar period of timeZone. A week starts on Monday.
                              type: string
                              enum: [Hourly, Daily, Weekly, Monthly]
                        total: &total
                          description: One bucket for all requests together.
                          type: object
                          required: [limit]
                          properties: *bucket
                        overrides: &overrides
                          description: >-
                            Other buckets than perKey for some keys. Without perKey, only these keys are
                            limited. Needs key.
                          type: array
                          maxItems: 10000
                          items:
                            description: Gives each of these keys, on its own, this bucket.
                            type: object
                            required: [limit]
                            properties:
                              keys: &keys
                                description: >-
                                  The keys, each written plain or as the sha256: hash that reports show. The
                                  parts of a key are joined by " / ". "(none)" is the key of requests that
                                  lack one.
                                type: array
                                minItems: 1
                                maxItems: 10000
                                items:
                                  x-kubernetes-int-or-string: true
                              limit:
                                description: How many tokens the bucket gains over each per.
                                x-kubernetes-int-or-string: true
                                minimum: 0
                              per:
                                description: >-
                                  The time in which the bucket gains its limit. Defaults to that of perKey.
                                x-kubernetes-int-or-string: true
                              burst:
                                description: >-
                                  How many tokens the bucket holds. Defaults to this override's limit.
                                x-kubernetes-int-or-string: true
                                minimum: 0
                              resets: *resets
                              match: &tier
                                description: >-
                                  In place of keys, gives this override to each caller whose request fits any entry. Overrides with
                                  keys win, and then the first that fits.
                                type: array
                                minItems: 1
                                maxItems: 1000
                                items: *match
                        maxDelay:
                          description: >-
                            How long a request may wait for its tokens. Defaults to 0, which refuses at once.
                          x-kubernetes-int-or-string: true
                    budget:
                      description: >-
                        Limits work, paid as it happens, such as bytes, time or costs that the application
                        reports.
                      type: object
                      required: [scope]
                      properties:
                        scope: *scope
                        cost:
                          description: >-
                            What is charged, as weights with up to 9 decimals. What is left out weighs 0.
                            Defaults to responseBytes with weight 1.
                          type: object
                          properties:
                            requestBytes:
                              description: The weight of a byte of the request body.
                              x-kubernetes-preserve-unknown-fields: true
                              minimum: 0
                              maximum: 1000000000000
                            responseBytes:
                              description: The weight of a byte of the response body.
                              x-kubernetes-preserve-unknown-fields: true
                              minimum: 0
                              maximum: 1000000000000
                            upstreamMillis:
                              description: The weight of a millisecond that the application takes.
                              x-kubernetes-preserve-unknown-fields: true
                              minimum: 0
                              maximum: 1000000000000
                            reported:
                              description: The weights of costs that the application reports, by name.
                              type: object
                              maxProperties: 64
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                                minimum: 0
                                maximum: 1000000000000
                        whenSpent:
                          description: >-
                            RefuseNew (the default) refuses new requests while a bucket is spent. Interrupt
                            also stops the request whose charge overdraws it. Pace refuses nothing and slows
                            bodies down.
                          type: string
                          enum: [RefuseNew, Interrupt, Pace]
                        upfront:
                          description: >-
                            The deposit that a request pays to be admitted, and that its charges use up first.
                            Defaults to 1. Not with freePerRequest or Pace.
                          x-kubernetes-int-or-string: true
                          minimum: 0
                        freePerRequest:
                          description: >-
                            A bucket of each request's own, within which it is never stopped. Needs whenSpent
                            to be Interrupt.
                          type: object
                          required: [limit, per]
                          properties: {limit: *limit, per: *per, burst: *burst}
                        perKey: *perKey
                        total: *total
                        overrides: *overrides
                        maxDebt:
                          description: Caps a bucket's debt at what it gains in this time. Defaults to no cap.
                          x-kubernetes-int-or-string: true
                    concurrency:
                      description: >-
                        Limits the requests in flight in each pod. Others wait in a queue that is fair between
                        keys.
                      type: object
                      properties:
                        total:
                          description: The slots for all requests together.
                          type: object
                          required: [limit]
                          properties:
                            limit:
                              description: How many requests may be in flight.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maximum: 1000000
                            adaptive:
                              description: >-
                                If set, the number of slots is found from latency, from min up to limit.
                              type: object
                              properties:
                                min:
                                  description: The fewest slots. Defaults to 1.
                                  x-kubernetes-int-or-string: true
                                  minimum: 1
                                  maximum: 1000000
                        perKey:
                          description: The slots of each key. Needs key.
                          type: object
                          required: [limit]
                          properties:
                            limit:
                              description: How many requests of one key may be in flight.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maximum: 1000000
                        overrides:
                          description: Other values for some keys. Needs key.
                          type: array
                          maxItems: 10000
                          items:
                            description: Gives each of these keys, on its own, a limit, a weight or both.
                            type: object
                            properties:
                              keys: *keys
                              match: *tier
                              limit:
                                description: >-
                                  How many requests of the key may be in flight. Defaults to that of perKey.
                                x-kubernetes-int-or-string: true
                                minimum: 0
                                maximum: 1000000
                              weight:
                                description: The key's share of the slots while keys compete. Defaults to 1.
                                x-kubernetes-int-or-string: true
                                minimum: 1
                                maximum: 1000
                        queue:
                          description: Where requests wait for a slot.
                          type: object
                          properties:
                            size:
                              description: How many requests may wait. Defaults to 1000; 0 refuses at once.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maximum: 1000000
                            timeout:
                              description: How long a request may wait. Defaults to 5s.
                              x-kubernetes-int-or-string: true
                        priority:
                          description: The order in which waiting requests get slots.
                          type: object
                          properties:
                            high:
                              description: Requests that go before all others.
                              type: array
                              maxItems: 1000
                              items: *match
                            low:
                              description: Requests that go after all others.
                              type: array
                              maxItems: 1000
                              items: *match
                        hangUpGrace:
                          description: >-
                            How long a request keeps its slot after its client hangs up, while the application
                            works on. Defaults to 30s.
                          x-kubernetes-int-or-string: true
                    pool:
                      description: >-
                        Limits things that stay in a system, in one durable ledger for all the selected pods.
                        Takes no match, except or key.
                      type: object
                      properties:
                        within:
                          description: Another pool of this policy, in which a hold here counts too.
                          type: string
                          maxLength: 63
                        maxItems:
                          description: The most holds.
                          x-kubernetes-int-or-string: true
                          minimum: 0
                        maxSize:
                          description: The most that the sizes of the holds may add up to, such as 20000M.
                          x-kubernetes-int-or-string: true
                          minimum: 0
                        resumeAt:
                          description: >-
                            A paused pool opens again when its items and its size are both at or below this
                            share of their maxima. Defaults to 50%.
                          type: string
                        refuseWhilePaused:
                          description: Requests that get 503 while this pool, or one above it, is paused.
                          type: array
                          maxItems: 1000
                          items: *match
          status:
            description: What the operator has seen of this policy.
            type: object
            # Flux takes a resource without a status for ready.
            default: {observedGeneration: -1}
            properties:
              observedGeneration:
                description: The generation that this status describes; -1 until the operator has seen one.
                type: integer
                format: int64
              generationInForce:
                description: The generation that pods are given. It is an earlier one while the policy is Stalled.
                type: integer
                format: int64
              mode:
                description: The mode in force, which is Disabled once the policy has expired.
                type: string
              pods:
                description: How many of the ready pods that it selects enforce this generation, such as 2/3.
                type: string
              refused:
                description: The sum of its limits' refused.
                type: integer
                format: int64
              wouldRefuse:
                description: The sum of its limits' wouldRefuse.
                type: integer
                format: int64
              conditions:
                description: Ready, and while they hold, Reconciling, Stalled and any warnings.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    reason:
                      description: Why, in one word, for programs.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The generation that it describes.
                      type: integer
                      format: int64
                    lastTransitionTime:
                      description: When its status last changed.
                      type: string
                      format: date-time
              limits:
                description: Each limit in force, with its counts over all pods, past and present.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name, mode, revision, since]
                  properties:
                    name:
                      description: The limit's name.
                      type: string
                    mode:
                      description: The weaker of its own mode and its policy's.
                      type: string
                    revision:
                      description: A digest of the limit. Counts start again when it changes.
                      type: string
                    since:
                      description: When the counts started.
                      type: string
                      format: date-time
                    matched:
                      description: Requests that it applied to.
                      type: integer
                      format: int64
                    delayed:
                      description: Requests that waited for it.
                      type: integer
                      format: int64
                    refused:
                      description: Requests that it refused or interrupted.
                      type: integer
                      format: int64
                    wouldRefuse:
                      description: Requests that it would have refused, had it not been a dry run.
                      type: integer
                      format: int64
                    sharing:
                      description: How pods share a limit of Cluster scope now. One of EvenShares, Store and Mixed.
                      type: string
                    pool:
                      description: A pool's usage.
                      type: object
                      properties:
                        state:
                          description: Open or Paused.
                          type: string
                        items:
                          description: How many holds it has, with those of the pools within it.
                          type: integer
                          format: int64
                        size:
                          description: The sum of their sizes.
                          type: integer
                          format: int64
