openapi: 3.0.3
info:
  title: gathuni rides
  version: "1"
  description: >-
    Drivers' locations, quotes, trips and live updates. Money is an integer of poisha (100 to the taka).
    Errors are RFC 9457 problem documents. A JSON body is at most 64 KiB and has no unknown fields.
security:
  - user: []
paths:
  /v1/users:
    post:
      summary: Sign up as a rider or a driver
      security: []
      parameters:
        - name: Idempotency-Key
          in: header
          description: A random secret. A resend with the same key, name and role gets the same account and token.
          schema: {type: string, minLength: 22, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, role]
              properties:
                name: &text {type: string}
                role: &role {type: string, enum: [rider, driver]}
                car_no: {type: string, description: A driver's number plate.}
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
                  user_id: &id {$ref: "#/components/schemas/ID"}
                  token: *text
        "400": &invalid {$ref: "#/components/responses/Invalid"}
        "408": &slow {$ref: "#/components/responses/Slow"}
        "413": &large {$ref: "#/components/responses/TooLarge"}
        "429": &limited {$ref: "#/components/responses/Limited"}
        "503": &down {$ref: "#/components/responses/Down"}
  /v1/me:
    get:
      summary: Read your own profile
      responses:
        "200":
          description: The profile.
          content:
            application/json:
              schema:
                type: object
                required: [user_id, name, role]
                additionalProperties: false
                properties:
                  user_id: *id
                  name: *text
                  role: *role
                  car_no: *text
                  rating: &number {type: number}
                  active_trip_id: *id
        "401": &unknown {$ref: "#/components/responses/NoToken"}
        "429": *limited
        "503": *down
  /v1/drivers/location:
    post:
      summary: Report where you are (driver)
      description: >-
        A driver who pings and has no trip is free. A ping older than the last one changes nothing, and one at 0, 0
        (no fix) is refused. Keep pinging during a trip: a driver who falls silent loses it, as by going offline.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [lat, lng, ts]
              properties:
                lat: &lat {type: number, minimum: -90, maximum: 90}
                lng: &lng {type: number, minimum: -180, maximum: 180}
                speed: {type: number, maximum: 150, description: Metres a second. Below 0 means unknown.}
                heading: {type: number, maximum: 360, description: Degrees clockwise from north. Below 0 means unknown.}
                ts:
                  description: When the fix was taken, as RFC 3339, Unix seconds or Unix milliseconds.
                  oneOf: [{type: string, format: date-time}, {type: number}]
      responses: &done
        "204": {description: Done.}
        "400": *invalid
        "401": *unknown
        "403": &forbidden {$ref: "#/components/responses/Forbidden"}
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
    delete:
      summary: Go offline (driver)
      description: >-
        Your offer moves on, and a trip before its pickup is matched again. A trip under way is completed at the share
        of its fare that you drove, or cancelled if you drove none.
      responses: *done
  /v1/drivers/nearby:
    get:
      summary: List free drivers, nearest first
      parameters:
        - &atLat {name: lat, in: query, required: true, schema: *lat}
        - &atLng {name: lng, in: query, required: true, schema: *lng}
        - &radius {name: radius, in: query, description: "As 2km, 500m or a number of metres, up to 50 km.", schema: {type: string, default: 2km}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 10}}
      responses:
        "200":
          description: Positions may be 2 seconds old. Distances are from the point asked about.
          content:
            application/json:
              schema:
                type: object
                required: [drivers]
                additionalProperties: false
                properties:
                  drivers:
                    type: array
                    items:
                      type: object
                      required: [lat, lng, meters]
                      additionalProperties: false
                      properties: {lat: *lat, lng: *lng, meters: *number}
        "400": *invalid
        "401": *unknown
        "429": *limited
        "503": *down
  /v1/drivers/offer:
    get:
      summary: Read the trip that is offered to you (driver)
      responses:
        "200":
          description: The offer.
          content: {application/json: {schema: {$ref: "#/components/schemas/Offer"}}}
        "204": {description: There is none.}
        "401": *unknown
        "403": *forbidden
        "429": *limited
        "503": *down
  /v1/quotes:
    post:
      summary: Get a fare that holds until it expires (rider)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [pickup, dropoff]
              properties:
                pickup: &point {$ref: "#/components/schemas/Point"}
                dropoff: *point
      responses:
        "200":
          description: The quote, good only for this rider, pickup and dropoff.
          content:
            application/json:
              schema:
                type: object
                required: [quote_id, fare, currency, surge, expires_at, meters, seconds, path]
                properties:
                  quote_id: *text
                  fare: &count {type: integer, minimum: 0}
                  currency: &currency {type: string, enum: [BDT]}
                  surge: {type: number, minimum: 1}
                  expires_at: &time {type: string, format: date-time}
                  meters: *number
                  seconds: *number
                  path: &path {$ref: "#/components/schemas/Path"}
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
  /v1/trips:
    post:
      summary: Ask for a ride (rider)
      parameters:
        - name: Idempotency-Key
          in: header
          description: A resend with the same key, or with no key and the same quote, gets the first trip as it is now.
          schema: {type: string, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [pickup, dropoff]
              properties:
                pickup: *point
                dropoff: *point
                quote_id: {type: string, description: Without it the fare is the present one.}
      responses:
        "201": &trip {$ref: "#/components/responses/Trip"}
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "409": &conflict {$ref: "#/components/responses/Conflict"}
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
  /v1/trips/{id}:
    parameters: [&tripID {name: id, in: path, required: true, schema: *text}]
    get:
      summary: Read a trip (its rider, its driver, or the driver it is offered to)
      responses:
        "200": *trip
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "404": &missing {$ref: "#/components/responses/NotFound"}
        "429": *limited
        "503": *down
  /v1/trips/{id}/{action}:
    parameters:
      - *tripID
      - name: action
        in: path
        required: true
        description: The rider may cancel. The other actions are the driver's.
        schema: {type: string, enum: [accept, decline, arrive, start, complete, withdraw, cancel]}
    post:
      summary: Move a trip on
      responses:
        "200": *trip
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "404": *missing
        "409": *conflict
        "429": *limited
        "503": *down
  /v1/trips/{id}/abort:
    parameters: [*tripID]
    post:
      summary: End any active trip, as the operator
      security: [{operator: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reason]
              properties:
                reason: {type: string, description: "Not blank, and at most 1,024 bytes."}
      responses:
        "200": *trip
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "404": *missing
        "409": *conflict
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
  /v1/updates:
    get:
      summary: Follow your trips and offers
      responses:
        "200":
          description: Server-sent events named trip, offer and notification, whose data has the schema of that name.
          content: {text/event-stream: {schema: *text}}
        "401": *unknown
        "429": *limited
        "503": *down
  /v1/notifications:
    get:
      summary: List your notifications, newest first
      parameters: &paging
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
        - {name: cursor, in: query, description: The next_cursor of an earlier page., schema: *text}
      responses:
        "200":
          description: A page. The last has no next_cursor.
          content:
            application/json:
              schema:
                type: object
                required: [notifications]
                properties:
                  notifications: {type: array, items: {$ref: "#/components/schemas/Notification"}}
                  next_cursor: *text
        "400": *invalid
        "401": *unknown
        "429": *limited
        "503": *down
  /v1/payments:
    get:
      summary: List your ledger rows, newest first
      parameters: *paging
      responses:
        "200":
          description: A page. The last has no next_cursor.
          content:
            application/json:
              schema:
                type: object
                required: [payments]
                additionalProperties: false
                properties:
                  payments:
                    type: array
                    items:
                      type: object
                      required: [trip_id, amount, currency, created_at]
                      additionalProperties: false
                      properties: {trip_id: *id, amount: *count, currency: *currency, created_at: *time}
                  next_cursor: *text
        "400": *invalid
        "401": *unknown
        "429": *limited
        "503": *down
  /v1/stats:
    get:
      summary: Count all trips
      security: [{operator: []}]
      responses:
        "200":
          description: Totals from the event stream.
          content:
            application/json:
              schema:
                type: object
                required: [trips, revenue]
                properties:
                  trips:
                    type: object
                    required: [requested, completed, cancelled, no_driver]
                    properties: {requested: *count, completed: *count, cancelled: *count, no_driver: *count}
                  revenue: *count
        "401": *unknown
        "403": *forbidden
        "429": *limited
        "503": *down
  /v1/map:
    get:
      summary: Read the roads, for drawing
      security: []
      responses:
        "200":
          description: The map.
          headers:
            ETag: {required: true, schema: *text}
          content: {application/json: {schema: {$ref: "#/components/schemas/Map"}}}
        "304": {description: It matches If-None-Match.}
        "429": *limited
        "503": *down
  /v1/map/road:
    get:
      summary: Find where a place would be picked up or dropped off
      parameters: [*atLat, *atLng]
      responses:
        "200":
          description: The nearest point of a road.
          content: {application/json: {schema: *point}}
        "400": *invalid
        "401": *unknown
        "404": {description: There is no road within 500 m.}
        "429": *limited
        "503": *down
  /v1/map/layers:
    get:
      summary: Read what is drawn over the map
      parameters:
        - *atLat
        - *atLng
        - *radius
        - {name: show, in: query, description: "Any of cars, cells, leaves, surge and speeds, with commas between.", schema: *text}
      responses:
        "200":
          description: The layers asked for.
          content: {application/json: {schema: {$ref: "#/components/schemas/Layers"}}}
        "400": *invalid
        "401": *unknown
        "429": *limited
        "503": *down
  /v1/demo/rain:
    put:
      summary: Start the simulated rain
      responses: &rain
        "204": {description: Done.}
        "401": *unknown
        "404": {description: The service runs without -demo.}
        "429": *limited
        "503": *down
    delete:
      summary: Stop the simulated rain
      responses: *rain
components:
  securitySchemes:
    user: {type: http, scheme: bearer, description: The token from signing up.}
    operator: {type: http, scheme: bearer, description: The value of -operator-token.}
  schemas:
    ID: {type: string, pattern: "^[0-9]+$"}
    State: {type: string, enum: [MATCHING, ACCEPTED, ARRIVED, ON_TRIP, COMPLETED, CANCELLED, NO_DRIVER]}
    Point:
      type: object
      required: [lat, lng]
      properties: {lat: *lat, lng: *lng}
    Path:
      type: array
      items: {type: array, description: "[lat, lng]", minItems: 2, maxItems: 2, items: *number}
    Box:
      type: object
      required: [south, west, north, east]
      properties: {south: *number, west: *number, north: *number, east: *number}
    Offer:
      type: object
      required: [trip_id, expires_at, pickup, dropoff, fare]
      properties: {trip_id: *id, expires_at: *time, pickup: *point, dropoff: *point, fare: *count, currency: *currency}
    Trip:
      type: object
      required: [trip_id, state, version, pickup, dropoff, fare, currency]
      properties:
        trip_id: *id
        state: &state {$ref: "#/components/schemas/State"}
        version: {type: integer, description: Grows with each change.}
        pickup: *point
        dropoff: *point
        fare: *count
        currency: *currency
        meters: {type: number, description: "Of the route that was priced, as are seconds and surge. Older trips have none."}
        seconds: *number
        surge: {type: number, minimum: 1}
        route: {allOf: [*path], description: "From the pickup's road to the dropoff's, until the trip starts."}
        offer_expires_at: {allOf: [*time], description: Only for the driver who holds the offer.}
        matching_again: {type: boolean, description: The trip has lost a driver and waits for another.}
        ended_early: {type: boolean, description: "The driver went offline with the rider aboard. If the trip is COMPLETED, the fare is for the part driven."}
        driver_id: *id
        driver:
          type: object
          required: [name]
          additionalProperties: false
          properties: {name: *text, car_no: *text, rating: *number, location: *point}
        eta_seconds: {type: number, minimum: 0, description: "To the pickup, and once on the trip, to the dropoff."}
        path: *path
        reason: {type: string, description: "Why this driver was chosen, naming no other, or why the trip was ended."}
    Notification:
      type: object
      required: [trip_id, text, created_at]
      properties: {trip_id: *id, text: *text, created_at: *time}
    Map:
      type: object
      required: [name, generated, bounds, center, roads, water, labels, demo, rain]
      properties:
        name: *text
        generated: &flag {type: boolean}
        attribution: *text
        bounds: &box {$ref: "#/components/schemas/Box"}
        center: *point
        roads:
          type: array
          items:
            type: object
            required: [class, points]
            properties: {class: *text, name: *text, oneway: *flag, points: *path}
        water: {type: array, items: *path}
        labels: {type: array, items: {allOf: [*point, {properties: {text: *text}}]}}
        demo: *flag
        rain: *flag
    Layers:
      type: object
      properties:
        cars:
          description: Free drivers. With -demo also the simulated cars, each with a key.
          type: array
          items: {allOf: [*point, {properties: {key: {}, busy: *flag}}]}
        cells:
          description: The nine geohash cells that cover 500 m around the point.
          type: array
          items: {allOf: [*box, {properties: {hash: *text}}]}
        leaves:
          description: The quadtree's leaves. There are none with -redis.
          type: array
          items: {allOf: [*box, {properties: {count: *count}}]}
        surge:
          type: array
          items: {allOf: [*box, {properties: {hash: *text, surge: *number, requests: *number, drivers: *number}}]}
        speeds:
          description: The roads within 3 km, each with the speed of its more congested direction, and the ratio of that to its usual speed.
          type: array
          items:
            type: object
            required: [points, kmh, ratio]
            properties: {points: *path, kmh: *number, ratio: *number}
        rain: *flag
    Problem:
      type: object
      required: [status, title, detail]
      properties:
        status: {type: integer}
        title: *text
        detail: {type: string, minLength: 1}
        field: {type: string, description: The input that is at fault.}
        state: *state
  responses:
    Trip:
      description: The trip.
      content: {application/json: {schema: {$ref: "#/components/schemas/Trip"}}}
    Invalid:
      description: "Bad input, such as a point with no road near it, two points with no route or under 50 m apart, or another's quote."
      content: &problem
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
    NoToken: {description: The token is missing or unknown., content: *problem}
    Forbidden: {description: "Not your role, or not your trip.", content: *problem}
    NotFound: {description: No such trip or action., content: *problem}
    Conflict:
      description: "The trip's state, which is given, does not allow it; or you already have a trip; or the quote has expired."
      content: *problem
    Slow: {description: The body did not arrive in time., content: *problem}
    TooLarge: {description: Over a size limit., content: *problem}
    Down: {description: "A store is not answering, or the service is too busy.", content: *problem}
    Limited:
      description: Over a rate limit.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content: *problem
