# Fields of the request beside `messages` and `tools`: those that should reach the template, and those that
# should leave the prompt alone.
define:
  messages: [{role: user, content: Give me the shipping forecast.}]
  request: {messages: $messages, <<: $fields}
  schema:
    type: object
    properties: {wind: {type: integer, description: Beaufort force.}, area: {type: string}}
    required: [wind, area]
    additionalProperties: false
  json_schema: {type: json_schema, json_schema: {name: forecast, schema: $schema}}
  tools:
    - type: function
      function:
        name: forecast
        description: Fetch the forecast.
        parameters: {type: object, properties: {area: {type: string, description: The sea area.}}}

cases:
  kwargs:
    axes:
      kwargs:
        "null": null
        empty: {}
        enable-thinking-true: {enable_thinking: true}
        enable-thinking-false: {enable_thinking: false}
        enable-thinking-null: {enable_thinking: null}
        enable-thinking-string: {enable_thinking: "false"}
        thinking-true: {thinking: true}
        effort: {reasoning_effort: low}
        budget: {thinking_budget: 64, low_effort: true}
        strings: {date_string: 14 Mar 2026, model_identity: You are a coastal radio station.}
        built-in-tools: {builtin_tools: [browser, wolfram_alpha]}
        unknown: {station: {name: Tjøme, channels: [16, 12]}}
        # Names that the server passes to the template itself.
        tools: {tools: $tools}
    request: {messages: $messages, chat_template_kwargs: $kwargs}
  kwargs-with-tools:
    axes:
      kwargs:
        thinking-on: {enable_thinking: true}
        thinking-off: {enable_thinking: false}
        tools-in-system: {tools_in_user_message: false}
    request: {messages: $messages, tools: $tools, chat_template_kwargs: $kwargs}

  effort:
    axes:
      effort: [null, none, minimal, low, medium, high, xhigh, max, 0.5]
    request: {messages: $messages, reasoning_effort: $effort}
  # Two ways to say it that disagree: routes differ on which wins.
  effort-against:
    axes:
      fields:
        kwarg: {reasoning_effort: low, chat_template_kwargs: {reasoning_effort: medium}}
        thinking-off: {reasoning_effort: low, chat_template_kwargs: {enable_thinking: false}}
        thinking-on: {reasoning_effort: none, chat_template_kwargs: {enable_thinking: true}}
    request: $request
  # Other servers' switches for thinking.
  thinking:
    axes:
      fields:
        reasoning-effort: {reasoning: {effort: low}}
        reasoning-disabled: {reasoning: {enabled: false}}
        typed: {thinking: {type: disabled}}
        top-level: {enable_thinking: false, think: false}
        template-args: {chat_template_args: {enable_thinking: false}}
    request: $request

  response-format:
    axes:
      format:
        text: {type: text}
        json-object: {type: json_object}
        json-schema: $json_schema
        strict: {type: json_schema, json_schema: {name: forecast, description: A forecast., strict: true, schema: $schema}}
        references:
          type: json_schema
          json_schema:
            name: forecasts
            schema: {type: object, properties: {today: {$ref: "#/$defs/day"}}, $defs: {day: $schema}}
    request: {messages: $messages, response_format: $format}
  response-format-with:
    axes:
      fields:
        system: {messages: [{role: system, content: You are a coastal radio station.}, ...$messages]}
        tools: {messages: $messages, tools: $tools}
    request: {<<: $fields, response_format: $json_schema}

  # Streams take another code path, and count usage on their own.
  stream:
    axes:
      fields:
        "true": {stream: true}
        usage: {stream: true, stream_options: {include_usage: true}}
        tools: {stream: true, stream_options: {include_usage: true}, tools: $tools}
        kwargs: {stream: true, stream_options: {include_usage: true}, chat_template_kwargs: {enable_thinking: false}}
        two-choices: {stream: true, stream_options: {include_usage: true, continuous_usage_stats: true}, n: 2}
    request: $request

  # None of these may change the prompt or its reported length.
  inert:
    axes:
      fields:
        two-choices: {n: 2}
        logprobs: {logprobs: true, top_logprobs: 2}
        stop-string: {stop: forecast}
        stop-list: {stop: ["\n\n", Over.]}
        sampling: {temperature: 0.7, top_p: 0.9, top_k: 20, seed: 7, presence_penalty: 0.5, logit_bias: {"42": -1}}
        bookkeeping: {user: skipper-7, metadata: {watch: night}, store: false, prompt_cache_key: harbour, cache_salt: harbour}
        others: {x_request_source: bridge, verbosity: low, skip_special_tokens: false}
        nulls: {tools: null, tool_choice: null, response_format: null, stop: null, seed: null, stream_options: null}
        null-flags: {stream: null, n: null, logprobs: null, parallel_tool_calls: null}
    request: $request

  # Fields with which other servers let a request change its own rendering.
  rendering:
    axes:
      fields:
        documents: {documents: [{title: Gale warning, text: Southwest eight in Skagerrak.}]}
        add-special-tokens: {add_special_tokens: true}
        truncate: {truncate_prompt_tokens: 8}
        own-template: {chat_template: "{% for turn in messages %}{{ turn.content }}{% endfor %}"}
    request: $request
