openapi: 3.0.3
info:
  title: gathuni feed
  version: "1"
  description: Posts, follows, likes and photos. Errors are RFC 9457 problem documents. A JSON body is at most 64 KiB and has no unknown fields.
security:
  - user: []
paths:
  /v1/users:
    post:
      summary: Sign up
      security: []
      parameters:
        - name: Idempotency-Key
          in: header
          description: A random secret. The same key and name give the same token again, so guard it like the token.
          schema: {type: string, minLength: 22, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, description: "1 to 40 letters, digits, '_', '-' or '.', not only dots, with joiners where a script uses them. Unique whatever its letter case or joiners."}
      responses:
        "201":
          description: The service keeps only a hash of the token.
          content:
            application/json:
              schema:
                type: object
                required: [user_id, token]
                additionalProperties: false
                properties:
                  user_id: &id {$ref: "#/components/schemas/ID"}
                  token: {type: string}
        "400": &invalid {$ref: "#/components/responses/Invalid"}
        "408": &slow {$ref: "#/components/responses/TooSlow"}
        "409": &conflict {$ref: "#/components/responses/Conflict"}
        "413": &large {$ref: "#/components/responses/TooLarge"}
        "429": &limited {$ref: "#/components/responses/Limited"}
        "503": &down {$ref: "#/components/responses/Down"}
    get:
      summary: List people to follow
      security: &anyone [{}, {user: []}]
      parameters:
        - &limit {$ref: "#/components/parameters/Limit"}
        - &cursor {$ref: "#/components/parameters/Cursor"}
      responses:
        "200":
          description: A page. The last has no cursor.
          content:
            application/json:
              schema:
                type: object
                required: [users]
                additionalProperties: false
                properties:
                  users: {type: array, items: {$ref: "#/components/schemas/User"}}
                  next_cursor: {type: string}
        "400": *invalid
        "401": &unknown {$ref: "#/components/responses/NoToken"}
        "429": *limited
        "503": *down
  /v1/me:
    get:
      summary: Read your own profile
      responses:
        "200": &user {$ref: "#/components/responses/User"}
        "401": *unknown
        "429": *limited
        "503": *down
  /v1/users/{name}:
    parameters: [&name {$ref: "#/components/parameters/Name"}]
    get:
      summary: Read a profile
      security: *anyone
      responses:
        "200": *user
        "401": *unknown
        "404": &missing {$ref: "#/components/responses/NotFound"}
        "429": *limited
        "503": *down
  /v1/users/{name}/follow:
    parameters: [*name]
    put:
      summary: Follow a user
      responses: &done
        "204": {description: Done.}
        "400": *invalid
        "401": *unknown
        "403": &forbidden {$ref: "#/components/responses/Forbidden"}
        "404": *missing
        "409": *conflict
        "429": *limited
        "503": *down
    delete:
      summary: Unfollow a user
      responses: *done
  /v1/users/{name}/posts:
    parameters: [*name]
    get:
      summary: List one author's posts, newest first
      security: *anyone
      parameters: [*limit, *cursor]
      responses:
        "200": &page {$ref: "#/components/responses/Page"}
        "400": *invalid
        "401": *unknown
        "404": *missing
        "429": *limited
        "503": *down
  /v1/feed:
    get:
      summary: Read your feed
      parameters:
        - *limit
        - *cursor
        - {name: order, in: query, schema: {type: string, enum: [newest, ranked], default: newest}}
      responses:
        "200": *page
        "400": *invalid
        "401": *unknown
        "429": *limited
        "503": *down
  /v1/posts:
    get:
      summary: Read several posts, in the order asked. A deleted or unknown one is left out
      security: *anyone
      parameters: [{name: ids, in: query, required: true, description: 1 to 100 ids with commas between., schema: {type: string}}]
      responses:
        "200": *page
        "400": *invalid
        "401": *unknown
        "429": *limited
        "503": *down
    post:
      summary: Post
      parameters:
        - name: Idempotency-Key
          in: header
          description: The same key and body give the same answer and one post. Another body gets 409.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                caption: {type: string, maxLength: 2200, description: May be empty if there are images.}
                media_ids: {type: array, maxItems: 4, items: {type: string}}
      responses:
        "201":
          description: The post is stored, and is in your own feed.
          content:
            application/json:
              schema:
                type: object
                required: [post_id, created_at]
                additionalProperties: false
                properties:
                  post_id: *id
                  created_at: &time {type: string, format: date-time}
        "400": *invalid
        "401": *unknown
        "403": *forbidden
        "408": *slow
        "409": *conflict
        "413": *large
        "429": *limited
        "503": *down
  /v1/posts/{id}:
    parameters: [&post {$ref: "#/components/parameters/Post"}]
    get:
      summary: Read a post
      security: *anyone
      responses:
        "200":
          description: The post.
          content: {application/json: {schema: {$ref: "#/components/schemas/Post"}}}
        "400": *invalid
        "401": *unknown
        "404": *missing
        "429": *limited
        "503": *down
    delete:
      summary: Delete your post
      responses: *done
  /v1/posts/{id}/like:
    parameters: [*post]
    put:
      summary: Like a post
      responses: *done
    delete:
      summary: Take a like back
      responses: *done
  /v1/admin/sponsored/{post_id}:
    parameters: [{name: post_id, in: path, required: true, schema: {type: string}}]
    put:
      summary: Sponsor a post
      security: &operator [{operator: []}]
      responses: *done
    delete:
      summary: Stop sponsoring a post
      security: *operator
      responses: *done
  /v1/media/upload-url:
    post:
      summary: Get a URL to upload one image to
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [size]
              properties:
                size: {type: integer, minimum: 1, maximum: 20971520}
      responses:
        "200":
          description: PUT exactly size bytes of JPEG, PNG, GIF or WebP to upload_url, with no token.
          content:
            application/json:
              schema:
                type: object
                required: [media_id, upload_url, expires_in]
                additionalProperties: false
                properties:
                  media_id: {type: string}
                  upload_url: {type: string}
                  expires_in: {type: integer, description: Seconds.}
        "400": *invalid
        "401": *unknown
        "408": *slow
        "413": *large
        "429": *limited
        "503": *down
  /v1/media/uploads/{key}:
    parameters: [{name: key, in: path, required: true, schema: {type: string}}]
    put:
      summary: Upload a file to its signed upload_url, when there is no S3
      security: []
      requestBody:
        required: true
        content: {"*/*": {schema: {type: string, format: binary}}}
      responses:
        "200": {description: Stored.}
        "400": *invalid
        "403": {description: "The URL is altered, expired or for another size."}
        "408": *slow
        "429": *limited
        "503": *down
  /media/{id}/{file}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
      - {name: file, in: path, required: true, schema: {type: string}}
    get:
      summary: Read a published image
      security: []
      responses:
        "200": &image
          description: The image, or the range that was asked for. Its bytes never change.
          headers:
            Cache-Control: {required: true, schema: {type: string}}
          content: {image/jpeg: {}, image/png: {}}
        "206": *image
        "304": {description: Your copy is current.}
        "404": *missing
        "416": {description: The range is outside the file.}
        "503": *down
components:
  securitySchemes:
    user: {type: http, scheme: bearer, description: The token from signing up.}
    operator: {type: http, scheme: bearer, description: The value of -operator-token.}
  parameters:
    Name: {name: name, in: path, required: true, schema: {type: string}}
    Post: {name: id, in: path, required: true, schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
    Cursor: {name: cursor, in: query, description: A cursor from an earlier page of the same list and user., schema: {type: string}}
  schemas:
    ID: {type: string, pattern: "^[0-9]+$"}
    User:
      type: object
      required: [user_id, name, followers, following, followed, celebrity]
      additionalProperties: false
      properties:
        user_id: *id
        name: {type: string}
        followers: &count {type: integer, minimum: 0}
        following: *count
        followed: {type: boolean, description: Whether you follow this user.}
        celebrity: {type: boolean, description: Whether this user's new posts are pulled.}
    Post:
      type: object
      required: [post_id, author, caption, created_at, like_count, liked, images, sponsored]
      additionalProperties: false
      properties:
        post_id: *id
        author:
          type: object
          required: [user_id, name]
          additionalProperties: false
          properties:
            user_id: *id
            name: {type: string}
        caption: {type: string}
        created_at: *time
        like_count: *count
        liked: {type: boolean, description: False without a token.}
        images: {type: array, items: {$ref: "#/components/schemas/Image"}}
        source: {type: string, enum: [pushed, pulled, ranked, sponsored]}
        sponsored: {type: boolean, description: "Whether the post is paid for, whatever its source."}
        suggested: {type: boolean, description: "On a ranked page, whether it is an unpaid post by someone whom you do not follow."}
        why: {type: string, description: "On a ranked page, where the post came from and the parts of its score."}
        score: {type: number}
    Image:
      type: object
      required: [media_id, status]
      additionalProperties: false
      properties:
        media_id: {type: string}
        status: {type: string, enum: [processing, ready, rejected]}
        reason: {type: string, description: Why it was rejected. Only the post's author is sent a rejected image.}
        width: *count
        height: *count
        thumbnail_url: {type: string}
        medium_url: {type: string}
        original_url: {type: string}
    Problem:
      type: object
      required: [status, title, detail]
      properties:
        status: {type: integer}
        title: {type: string}
        detail: {type: string, minLength: 1, description: Worded for a person.}
        field: {type: string, description: The input that is at fault.}
  responses:
    User:
      description: The profile.
      content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
    Page:
      description: A page. The last has no next_cursor.
      content:
        application/json:
          schema:
            type: object
            required: [posts]
            additionalProperties: false
            properties:
              posts: {type: array, items: {$ref: "#/components/schemas/Post"}}
              next_cursor: {type: string}
              newer_cursor: {type: string, description: Send it as cursor to poll for new posts. A poll may repeat some.}
    Invalid:
      description: Bad input.
      content: &problem
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
    NoToken: {description: The token is missing or unknown., content: *problem}
    Forbidden: {description: Not yours., content: *problem}
    NotFound: {description: "No such user, post or image, or it was deleted.", content: *problem}
    Conflict: {description: "The name, key or upload is already used, or a limit is reached.", content: *problem}
    TooLarge: {description: Over a size limit., content: *problem}
    TooSlow: {description: The body did not arrive in time., content: *problem}
    Down: {description: "The service is overloaded, or a store is not answering.", content: *problem}
    Limited:
      description: Over a rate limit.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content: *problem
