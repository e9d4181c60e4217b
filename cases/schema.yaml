# JSON Schema as real tools write it. Routes with typed schemas drop keywords that they do not know,
# inline references, collapse unions, sort lists and fill in defaults.
define:
  request:
    messages: [{role: user, content: Plan a passage to Skagen.}]
    tools: [{type: function, function: {name: plan_passage, description: Plan a passage., parameters: $schema}}]
  schema: {type: object, properties: {leg: $property}, required: [leg]}
  text: {type: string}
  port: {type: string, description: Name of a port.}
  position:
    type: object
    properties: {lon: {type: number, description: Degrees east.}, lat: {type: number, description: Degrees north.}}
    required: [lon, lat]

cases:
  property:
    axes:
      property:
        empty: {}
        no-type: {description: Anything at all.}
        boolean-schema: true
        empty-description: {type: string, description: ""}
        string-bounds: {type: string, minLength: 0, maxLength: 40, pattern: '^[A-Z]{2}\d+(\.\w+)?$'}
        format: {type: string, format: date-time}
        integer-bounds: {type: integer, minimum: 0, maximum: 360, multipleOf: 5, format: int32}
        number-bounds: {type: number, exclusiveMinimum: -0.5, exclusiveMaximum: 12.0}
        annotations: {type: string, title: Leg, examples: [north, east], deprecated: true, readOnly: false}
        vendor-keys: {type: string, x-order: 1, $comment: Set by the planner., example: north}
        const: {type: string, const: coastal}
        nullable: {type: string, nullable: true}
        type-or-null: {type: [string, "null"], description: A port or nothing.}
        type-union: {type: [string, integer]}
        type-list-of-one: {type: [string]}
        enum-unsorted: {type: string, enum: [west, North, east, west-by-north]}
        enum-integers: {type: integer, enum: [30, 4, 100]}
        enum-mixed: {enum: [slow, 7, 2.5, true, null, ""]}
        enum-single: {type: string, enum: [coastal]}
        any-of-null: {anyOf: [$text, {type: "null"}], default: null, title: Leg}
        any-of: {description: A port or a position., anyOf: [$port, $position]}
        one-of: {oneOf: [$position, $port], discriminator: {propertyName: kind}}
        all-of-one: {allOf: [$position], description: Where the leg ends.}
        not: {type: string, not: {const: open-sea}}
        array: {type: array, items: $port, minItems: 1, maxItems: 8, uniqueItems: true}
        array-no-items: {type: array}
        array-of-enums: {type: array, items: {type: string, enum: [sail, motor]}}
        array-of-objects: {type: array, items: $position}
        array-of-arrays: {type: array, items: {type: array, items: {type: number}}}
        tuple: {type: array, prefixItems: [{type: number}, $text], items: false}
        tuple-draft-7: {type: array, items: [{type: number}, $text]}
        object: {<<: $position, additionalProperties: false}
        map: {type: object, additionalProperties: {type: integer}, propertyNames: {pattern: "^[a-z]+$"}}
        pattern-properties: {type: object, patternProperties: {^wp_: $position}, minProperties: 1}
        required-flag: {type: string, required: true}
        deep:
          type: object
          properties:
            route: {type: object, properties: {stops: {type: array, items: {type: object, properties: {at: $position}}}}}
    request: $request

  # Values that are false in a condition, and that `omitempty` and `exclude_none` drop.
  defaults:
    axes:
      properties:
        falsy:
          reef: {type: boolean, default: false}
          crew: {type: integer, default: 0}
          note: {type: string, default: ""}
          stops: {type: array, items: $text, default: []}
          extras: {type: object, default: {}}
          pilot: {type: string, default: null}
        truthy:
          reef: {type: boolean, default: true}
          speed: {type: number, default: 6.0}
          rig: {type: string, enum: [sloop, ketch], default: sloop}
          extras: {type: object, default: {radar: true, ais: [rx, tx]}}
    define: {schema: {type: object, properties: $properties}}
    request: $request

  # Not JSON Schema, but common. Some servers rewrite them, in the prompt too; others refuse them.
  type-alias:
    axes:
      schema:
        python: {type: dict, properties: {port: {type: str}, crew: {type: int}, speed: {type: float}, via: {type: "list[str]"}}}
        sql: {type: object, properties: {port: {type: varchar(40)}, crew: {type: bigint}}}
        capitals: {type: OBJECT, properties: {port: {type: STRING}}}
        unknown: {type: object, properties: {cargo: {type: any}}}
    request: $request

  root:
    axes:
      schema:
        type-only: {type: object}
        no-properties: {type: object, properties: {}, required: []}
        no-type: {properties: {port: $port}}
        required-empty: {type: object, properties: {port: $port}, required: []}
        required-null: {type: object, properties: {port: $port}, required: null}
        required-unsorted: {type: object, properties: {from: $port, to: $port, via: $port}, required: [via, from, to]}
        zod: {type: object, properties: {port: $port}, additionalProperties: false, $schema: "http://json-schema.org/draft-07/schema#"}
        pydantic:
          $defs: {Position: {<<: $position, title: Position}}
          description: A planned passage.
          properties: {start: {$ref: "#/$defs/Position"}, end: {$ref: "#/$defs/Position", description: Landfall.}}
          required: [start]
          title: Passage
          type: object
        definitions: {type: object, properties: {start: {$ref: "#/definitions/at"}}, definitions: {at: $position}}
        recursive: {type: object, properties: {port: $port, onward: {type: array, items: {$ref: "#"}}}}
        unused-defs: {$id: "urn:harbour:passage", type: object, properties: {port: $port}, $defs: {at: $position}}
        any-of: {anyOf: [$position, {type: object, properties: {port: $port}}]}
        conditional:
          type: object
          properties: {night: {type: boolean}, lights: $text}
          if: {properties: {night: {const: true}}}
          then: {required: [lights]}
          else: {maxProperties: 1}
          dependentRequired: {lights: [night]}
          unevaluatedProperties: false
    request: $request

  property-names:
    define: {schema: {type: object, properties: $properties}}
    axes:
      properties:
        # A cleaner that strips a keyword everywhere strips these too.
        keywords: {type: $port, description: $port, title: $port, default: $port, required: $port, properties: $port, strict: $port}
        # In Jinja, `properties.items` then finds the property or the method, by engine.
        methods: {items: $port, keys: $port, values: $port, get: $port, length: $port}
        punctuation: {"filter[port]": $port, sea state: $port, wind.speed: $port, $top: $port, --dry-run: $port, høyde: $port}
    request: $request
