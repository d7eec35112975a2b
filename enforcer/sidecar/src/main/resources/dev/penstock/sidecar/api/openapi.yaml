openapi: 3.1.0
info:
  title: Penstock local API
  version: v1
  description: >-
    Lets the application beside an enforcer charge budgets, admit work that does not pass the
    proxy, and put holds on pools. It listens on loopback only, and answers 403 to a call that
    carries X-Forwarded-For or Origin. A body has at most 256 KiB.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
- url: http://127.0.0.1:7191
paths:
  /v1/requests:
    post:
      operationId: admit
      summary: Admit work that does not pass the proxy
      description: Waits like any request. Hanging up leaves the queue, at no cost.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Work"}
      responses:
        "201":
          description: Admitted. The work holds its slots until it is deleted or times out.
          content:
            application/json:
              schema:
                type: object
                required: [id]
                properties:
                  id: {type: string, pattern: "^[0-9a-f]{32}$"}
        "400": {$ref: "#/components/responses/Malformed"}
        "429": {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
        default: {$ref: "#/components/responses/Other"}
  /v1/requests/{id}:
    parameters:
    - {$ref: "#/components/parameters/RequestId"}
    delete:
      operationId: finish
      summary: Say that admitted work is done
      responses:
        "204": {description: "It has ended, now or within the last 60 s."}
        "404": {$ref: "#/components/responses/Unknown"}
        "409":
          description: The request came through the proxy, and ends with its response.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        default: {$ref: "#/components/responses/Other"}
  /v1/requests/{id}/charges:
    parameters:
    - {$ref: "#/components/parameters/RequestId"}
    post:
      operationId: charge
      summary: Charge a request's budgets
      description: >-
        For 60 s after the request has ended a charge still counts, and is never refused. Work from
        POST /v1/requests may also name requestBytes and responseBytes; under Pace the answer then
        comes when those bytes may be sent. Any charge, even an empty one, renews its timeout.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: Amounts by the names in the budget's cost.reported.
              additionalProperties: {type: integer, minimum: 0, maximum: 1000000000000000}
              examples: [{seriesTouched: 1024}]
      responses:
        "204": {description: Charged. Go on.}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Unknown"}
        "422": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Refused"}
        default: {$ref: "#/components/responses/Other"}
  /v1/pools/{policy}/{limit}:
    parameters:
    - {$ref: "#/components/parameters/Policy"}
    - {$ref: "#/components/parameters/Limit"}
    get:
      operationId: getPool
      summary: A pool's state and usage
      parameters:
      - {$ref: "#/components/parameters/Wait"}
      responses:
        "200":
          description: With wait, as soon as the pool is open, or when the time is up.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pool"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Unknown"}
        "503": {$ref: "#/components/responses/Refused"}
        default: {$ref: "#/components/responses/Other"}
  /v1/pools/{policy}/{limit}/holds/{id}:
    parameters:
    - {$ref: "#/components/parameters/Policy"}
    - {$ref: "#/components/parameters/Limit"}
    - {name: id, in: path, required: true, description: 1 to 1024 bytes of UTF-8., schema: {type: string}}
    put:
      operationId: putHold
      summary: Put a hold, or change its size
      description: Answered only when the hold is durable.
      parameters:
      - {$ref: "#/components/parameters/Wait"}
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Hold"}
      responses:
        "200": {description: The hold was there already.}
        "201": {description: The hold is new.}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Unknown"}
        "422": {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Refused"}
        default: {$ref: "#/components/responses/Other"}
    delete:
      operationId: deleteHold
      summary: Release a hold
      responses:
        "204": {description: "It is gone, now or before."}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/Unknown"}
        "503": {$ref: "#/components/responses/Refused"}
        default: {$ref: "#/components/responses/Other"}
  /v1/report:
    get:
      operationId: report
      summary: This enforcer's counts since each limit last changed
      responses:
        "200":
          description: Every policy that applies here, with each limit's worst keys first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
        default: {$ref: "#/components/responses/Other"}
  /v1/openapi.yaml:
    get:
      operationId: describe
      summary: This document
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml: {}
        default: {$ref: "#/components/responses/Other"}
components:
  parameters:
    RequestId:
      name: id
      in: path
      required: true
      description: From the request header Penstock-Request, or from POST /v1/requests.
      schema: {type: string}
    Policy: {name: policy, in: path, required: true, schema: {type: string}}
    Limit: {name: limit, in: path, required: true, schema: {type: string}}
    Wait:
      name: wait
      in: query
      description: How long to wait for room; at most 5m.
      schema: {type: string, examples: [30s]}
  responses:
    Refused:
      description: A limit's refusal, fit to pass on to the client as it is.
      headers:
        Retry-After:
          description: Whole seconds. Absent where waiting cannot help.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Malformed:
      description: Nothing was done. The detail names the field and the cause.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unknown:
      description: There is no such request or pool.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Other:
      description: 403, 413, or a refusal whose status the policy has set.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Work:
      type: object
      required: [path]
      additionalProperties: false
      properties:
        method: {type: string, default: GET}
        path: {type: string, description: With its query., examples: [/jobs/resize]}
        headers:
          type: object
          additionalProperties: {type: [string, number, array], items: {type: string}}
        clientIP: {type: string, description: Stands for the peer's address.}
        principal: {type: string, description: The user that the application has authenticated.}
        timeout:
          type: string
          default: 60s
          description: The work ends by itself this long after its last call; at most 1d.
    Hold:
      type: object
      additionalProperties: false
      properties:
        size: {type: [string, integer], default: 0, examples: [612M]}
        ttl: {type: string, description: The hold ends unless it is put again by then., examples: [24h]}
        force: {type: boolean, default: false, description: Record it even past a maximum.}
    Pool:
      type: object
      required: [state, items, size]
      properties:
        state: {type: string, enum: [Open, Paused]}
        items: {type: integer}
        size: {type: integer}
    Problem:
      type: object
      description: RFC 9457.
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        violated-policies: {type: array, items: {type: string, examples: [shop/api]}}
    Report:
      type: object
      required: [policies]
      properties:
        policies:
          type: array
          items:
            type: object
            required: [name, generation, error, limits]
            properties:
              name: {type: string}
              generation: {type: integer, description: The one in force; 0 if none was ever valid.}
              error: {type: [string, "null"], description: Why a newer version is not in force.}
              limits: {type: array, items: {$ref: "#/components/schemas/LimitReport"}}
    LimitReport:
      type: object
      required: [name, mode, matched, delayed, refused, wouldRefuse, violations]
      properties:
        name: {type: string}
        mode: {type: string, enum: [Enforce, DryRun, Disabled]}
        revision: {type: string, description: A digest of the limit. Counts start again when it changes.}
        since: {type: string, format: date-time}
        matched: {type: integer}
        delayed: {type: integer}
        refused: {type: integer}
        wouldRefuse: {type: integer}
        keysOverflowed: {type: boolean}
        sharing: {type: string, enum: [EvenShares, Store]}
        unknownCosts: {type: array, items: {type: string}}
        violations:
          type: array
          items:
            type: object
            required: [key, count, lastSeen]
            properties:
              key: {type: string}
              count: {type: integer}
              firstSeen: {type: string, format: date-time}
              lastSeen: {type: string, format: date-time}
