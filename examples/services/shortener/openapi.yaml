openapi: 3.0.3
info:
  title: gathuni shortener
  version: "1"
  description: Short links and pastes. Errors are RFC 9457 problem documents. A JSON body is at most 64 KiB and has no unknown fields.
security:
  - user: []
paths:
  /api/v1/users:
    post:
      summary: Sign up
      security: []
      parameters:
        - name: Idempotency-Key
          in: header
          description: A random secret. The same key and email get the same answer again, so a sign-up can be resent.
          schema: {type: string, minLength: 22, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [email]
              properties:
                email: {type: string}
      responses:
        "201":
          description: Only a hash of the token is kept.
          content:
            application/json:
              schema:
                type: object
                required: [user_id, token]
                additionalProperties: false
                properties:
                  user_id: {type: string, pattern: "^[0-9]+$"}
                  token: {type: string}
        "400": &invalid {$ref: "#/components/responses/Invalid"}
        "409": &conflict {$ref: "#/components/responses/Conflict"}
        "408": &slow {$ref: "#/components/responses/TooSlow"}
        "413": &large {$ref: "#/components/responses/TooLarge"}
        "429": &limited {$ref: "#/components/responses/Limited"}
        "503": &down {$ref: "#/components/responses/Down"}
  /api/v1/me:
    get:
      summary: Tell whose token this is
      responses:
        "200":
          description: The user.
          content:
            application/json:
              schema:
                type: object
                required: [user_id, email]
                additionalProperties: false
                properties:
                  user_id: {type: string, pattern: "^[0-9]+$"}
                  email: {type: string}
        "401": &unknown {$ref: "#/components/responses/NoToken"}
        "429": *limited
        "503": *down
  /api/v1/urls:
    post:
      summary: Shorten a URL
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [long_url]
              properties:
                long_url: {$ref: "#/components/schemas/LongURL"}
                custom_alias: {$ref: "#/components/schemas/Alias"}
                expires_at: {type: string, format: date-time}
                permanent: {type: boolean, description: Redirect with 301 in place of 302.}
      responses:
        "201": &link {$ref: "#/components/responses/Link"}
        "400": *invalid
        "401": *unknown
        "409": *conflict
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
    get:
      summary: List your links and pastes, newest first
      parameters:
        - &limit {$ref: "#/components/parameters/Limit"}
        - &cursor {$ref: "#/components/parameters/Cursor"}
      responses:
        "200": &links
          description: A page. The last has no cursor.
          content:
            application/json:
              schema:
                type: object
                required: [urls]
                additionalProperties: false
                properties:
                  urls: {type: array, items: {$ref: "#/components/schemas/Link"}}
                  next_cursor: {type: string}
        "400": *invalid
        "401": *unknown
        "429": *limited
        "503": *down
  /api/v1/urls/{code}:
    parameters: [&code {$ref: "#/components/parameters/Code"}]
    patch:
      summary: Point your link at another URL
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [long_url]
              properties:
                long_url: {$ref: "#/components/schemas/LongURL"}
      responses:
        "200": *link
        "400": *invalid
        "401": *unknown
        "403": &forbidden {$ref: "#/components/responses/Forbidden"}
        "404": &missing {$ref: "#/components/responses/NotFound"}
        "409": *conflict
        "410": &gone {$ref: "#/components/responses/Gone"}
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
    delete:
      summary: Delete your link or paste
      responses:
        "204": {description: Deleted. The code is never given out again. A browser may follow a permanent link for one more day.}
        "401": *unknown
        "403": *forbidden
        "404": *missing
        "410": *gone
        "429": *limited
        "503": *down
  /api/v1/urls/{code}/stats:
    parameters: [*code]
    get:
      summary: Count your link's clicks
      parameters:
        - name: step
          in: query
          description: The series covers 60 minutes, 48 hours or 30 days.
          schema: {type: string, enum: [minute, hour, day], default: minute}
        - name: tz
          in: query
          description: The IANA time zone in which days begin.
          schema: {type: string, default: UTC}
      responses:
        "200":
          description: Clicks, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [total_clicks, today, series]
                additionalProperties: false
                properties:
                  total_clicks: &count {type: integer, minimum: 0}
                  today: *count
                  series:
                    type: array
                    items:
                      type: object
                      required: [time, clicks]
                      properties:
                        time: &time {type: string, format: date-time}
                        clicks: *count
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "404": *missing
        "410": *gone
        "429": *limited
        "503": *down
  /api/v1/urls/{code}/qr:
    parameters: [*code]
    get:
      summary: Draw the short URL as a QR code
      security: []
      responses:
        "200":
          description: The image.
          content: {image/png: {}}
        "400": *invalid
        "404": *missing
        "410": *gone
        "429": *limited
        "503": *down
  /api/v1/pastes:
    post:
      summary: Store up to 10 MB of text
      parameters:
        - {name: custom_alias, in: query, schema: {$ref: "#/components/schemas/Alias"}}
        - {name: expires_at, in: query, schema: *time}
      requestBody:
        required: true
        description: The paste itself, or a multipart/form-data form whose only field is the paste.
        content: {"*/*": {schema: {type: string, format: binary}}}
      responses:
        "201": *link
        "400": *invalid
        "401": *unknown
        "409": *conflict
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
  /api/v1/reports:
    post:
      summary: Report a harmful link
      description: A URL of another host gets 400, and a link that no longer works gets 410.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [code, reason]
              properties:
                code: {type: string, description: "The code, or the short URL."}
                reason: {type: string, maxLength: 1000}
      responses:
        "202": {description: The operator will see it.}
        "400": *invalid
        "404": *missing
        "410": *gone
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
  /api/v1/admin/reports:
    get:
      summary: List the open reports, one row for each link
      security: &operator [{operator: []}]
      parameters: [*limit, *cursor]
      responses:
        "200":
          description: A page. The last has no cursor.
          content:
            application/json:
              schema:
                type: object
                required: [reports]
                additionalProperties: false
                properties:
                  next_cursor: {type: string}
                  reports:
                    type: array
                    items:
                      type: object
                      required: [code, kind, status, count, reason, reported_at, complaints]
                      additionalProperties: false
                      properties:
                        code: {type: string}
                        kind: {type: string, enum: [link, paste]}
                        status: {type: string, enum: [active, expired, deleted, blocked]}
                        long_url: {type: string, description: Where the link leads now.}
                        count: *count
                        reason: {type: string, description: Of the latest complaint.}
                        reported_at: *time
                        complaints:
                          description: Newest first. The first 20 about each URL are kept.
                          type: array
                          maxItems: 100
                          items:
                            type: object
                            required: [reason, reported_at]
                            additionalProperties: false
                            properties:
                              long_url: {type: string, description: Where the link led at the time.}
                              reason: {type: string}
                              reported_at: *time
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "429": *limited
        "503": *down
  /api/v1/admin/reports/{code}:
    parameters: [*code]
    delete:
      summary: Dismiss a link's reports
      security: *operator
      responses: &done
        "204": {description: Done.}
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "404": *missing
        "410": *gone
        "429": *limited
        "503": *down
  /api/v1/admin/blocks:
    get:
      summary: List the links that the operator has blocked, newest link first
      security: *operator
      parameters: [*limit, *cursor]
      responses:
        "200": *links
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "429": *limited
        "503": *down
  /api/v1/admin/blocks/{code}:
    parameters: [*code]
    description: The code may also be an escaped short URL.
    put:
      summary: Block a link and close its reports
      security: *operator
      responses: *done
    delete:
      summary: Unblock a link
      security: *operator
      responses: *done
  /operator:
    get:
      summary: The operator's page, which asks for the token
      security: []
      responses:
        "200":
          description: The page.
          content: {text/html: {}}
        "503": *down
  /{code}: &visit
    parameters: [*code]
    get:
      summary: Visit a link, or view a paste
      description: Punctuation at the end of the path is ignored. A HEAD, a link preview or a crawl is not a click.
      security: []
      responses:
        "200":
          description: A page that shows the paste.
          content: {text/html: {}}
        "301": &redirect
          description: The long URL. 301 is for a permanent link.
          headers:
            Location: {required: true, schema: {type: string}}
        "302": *redirect
        "404": *missing
        "410": *gone
        "429": *limited
        "503": *down
  /{code}/: *visit
  /{code}/raw:
    parameters: [*code]
    get:
      summary: Read a paste
      security: []
      responses:
        "200": &bytes
          description: The bytes as they were sent, or the range that was asked for.
          content: {text/plain: {}}
        "206": *bytes
        "416": {description: The range is outside the paste.}
        "404": *missing
        "410": *gone
        "429": *limited
        "503": *down
components:
  securitySchemes:
    user: {type: http, scheme: bearer, description: The token from signing up.}
    operator: {type: http, scheme: bearer, description: The value of -operator-token.}
  parameters:
    Code: {name: code, in: path, required: true, schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100}}
    Cursor: {name: cursor, in: query, description: The next_cursor of the page before., schema: {type: string}}
  schemas:
    LongURL: {type: string, maxLength: 6144, description: "An http or https URL of up to 2048 bytes, where an escape such as %E0 counts as one."}
    Alias: {type: string, pattern: "^[0-9a-zA-Z-]{4,16}$", description: Aliases ignore letter case.}
    Link:
      type: object
      required: [code, short_url, kind, permanent, status, created_at, total_clicks]
      additionalProperties: false
      properties:
        code: {type: string}
        short_url: {type: string}
        kind: {type: string, enum: [link, paste]}
        long_url: {type: string}
        size: *count
        permanent: {type: boolean}
        status: {type: string, enum: [active, expired, blocked]}
        created_at: *time
        expires_at: *time
        total_clicks: *count
    Problem:
      type: object
      required: [status, title, detail]
      properties:
        status: {type: integer}
        title: {type: string}
        detail: {type: string, minLength: 1, description: A clause that can be shown to a person.}
        field: {type: string, description: The input that is at fault.}
  responses:
    Link:
      description: The link or paste.
      content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}
    Invalid:
      description: Bad input.
      content: &problem
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
    NoToken: {description: The token is missing or unknown., content: *problem}
    Forbidden: {description: Not yours., content: *problem}
    Conflict: {description: "The name is taken, or the link cannot be changed.", content: *problem}
    TooSlow: {description: The body did not arrive in time., content: *problem}
    TooLarge: {description: The body is over its limit., content: *problem}
    Limited:
      description: Over a rate limit.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content: *problem
    NotFound:
      description: The code never existed. A visit that accepts HTML gets a page.
      content: &problemOrPage
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
        text/html: {}
    Down: {description: "A store is not answering, or the service is too busy. A visit that accepts HTML gets a page.", content: *problemOrPage}
    Gone: {description: "Expired, deleted or blocked. A visit that accepts HTML gets a page.", content: *problemOrPage}
