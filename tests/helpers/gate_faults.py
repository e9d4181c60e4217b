"""Ways in which a release can be broken, each played by a proxy in front of a real engine.

Those named for a project follow its public bug reports.
"""

import json
import re
import unicodedata

from proxy import Answer


def refusing(status, when, message="The request failed."):
    return lambda call: Answer({"error": {"message": message}}, status) if when(call.body) else None


def on_body(change):
    def fault(call):
        change(call.body)

    return fault


def on_prompt(change):
    def fault(call):
        if call.body.get("stream") or call.forward().status != 200:
            return None
        return call.answer_from(change(call.prompt()))

    return fault


def replacing(old, new):
    return on_prompt(lambda prompt: prompt.replace(old, new))


def on_tool_lines(spell):
    return on_prompt(lambda prompt: re.sub(r'(?m)^\{"type".*$', lambda line: spell(json.loads(line[0])), prompt))


def on_messages(change):
    return on_body(lambda body: [change(message) for message in body["messages"]])


def without_messages(unwanted):
    return on_body(lambda body: body.update(messages=[each for each in body["messages"] if not unwanted(each)]))


def functions(body):
    return [tool["function"] for tool in body.get("tools") or ()]


def on_functions(change):
    return on_body(lambda body: [change(function) for function in functions(body)])


def on_properties(change):
    return on_functions(lambda f: [change(each) for each in f.get("parameters", {}).get("properties", {}).values()])


def on_arguments(change):
    def in_message(message):
        for call in message.get("tool_calls") or ():
            if call["function"].get("arguments"):
                call["function"]["arguments"] = json.dumps(change(json.loads(call["function"]["arguments"])))

    return on_messages(in_message)


def joining_results(separator):
    def join(message):
        if message["role"] == "tool" and isinstance(message.get("content"), list):
            message["content"] = separator.join(part["text"] for part in message["content"])

    return on_messages(join)


def has_bare_call(body):
    return any(each.get("tool_calls") and not each.get("content") for each in body["messages"])


def has_parameter(body):
    return any(function.get("parameters", {}).get("properties") for function in functions(body))


def keep_only(mapping, keys):
    for key in mapping.keys() - keys:
        del mapping[key]


def miscounting(by):
    def fault(call):
        answer = call.forward()
        if isinstance(answer.body, dict) and "usage" in answer.body:
            answer.body["usage"]["prompt_tokens"] += by
        return answer

    return fault


def with_status(old, new):
    def fault(call):
        answer = call.forward()
        return Answer(answer.body, new) if answer.status == old else answer

    return fault


def rewording_refusals(call):
    return Answer({"error": "Bad request."}, 400) if call.forward().status == 400 else None


def as_plain_lines(call):
    if has_bare_call(call.body):
        return call.answer_from("".join(f"{each['role']}: {each.get('content')}\n" for each in call.body["messages"]))
    return None


def appending_tools(body):
    if tools := body.pop("tools", None):
        body.pop("tool_choice", None)
        body["messages"][-1]["content"] = f"{body['messages'][-1].get('content')} Tools: {json.dumps(tools)}"


def go_struct(tool):
    function = tool["function"]
    return f'{{"type": "function", "function": {{{function["name"]} {function["description"]}}}}}'


def responses_shape(tool):
    function = tool["function"]
    return json.dumps(tool | {"function": {"name": function["name"], "strict": None, "type": "function"} | function})


ON_CHAT = {
    # Refusals of a kind that the healthy server has too.
    "500 to every stream": refusing(500, lambda body: body.get("stream")),
    "400 to every stream": refusing(400, lambda body: body.get("stream")),
    "400 to every tool with a parameter": refusing(400, has_parameter),
    "400 to every tool_choice": refusing(400, lambda body: body.get("tool_choice")),
    "400 to every call without content": refusing(400, has_bare_call),
    "400 to an ordinary tool_choice, in the accepted words": refusing(
        400, lambda body: body.get("tool_choice") == "auto", "Tools cannot be empty if tool choice is set to required."
    ),
    "400 to ordinary arguments, in the accepted words": refusing(
        400, has_bare_call, "Assistant tool call function.arguments must be valid JSON."
    ),
    "413 from 600 bytes": refusing(413, lambda body: len(json.dumps(body)) > 600),
    "422 to text that is not ASCII": refusing(422, lambda body: "\\u" in json.dumps(body["messages"][1:])),
    "accepted refusals become 500": with_status(400, 500),
    "accepted refusals become 422": with_status(400, 422),
    "accepted refusals lose their message": rewording_refusals,
    # Accepted causes in other forms.
    "results joined by blank lines": joining_results("\n\n"),
    "results joined by line breaks": joining_results("\n"),
    "empty descriptions in place of null": on_functions(lambda function: function.setdefault("description", "")),
    "an empty schema in place of null": on_functions(lambda function: function.setdefault("parameters", {})),
    "defer_loading lost with the unknown keys": on_body(
        lambda body: [tool.pop("defer_loading", None) for tool in body.get("tools") or ()]
    ),
    "continuation always ignored": on_body(lambda body: body.pop("continue_final_message", None)),
    # Tools.
    "sglang: defaults on tools": on_tool_lines(lambda tool: json.dumps(tool | {"defer_loading": None})),
    "vllm: the Responses shape": on_tool_lines(responses_shape),
    "verl: constraints dropped": on_properties(lambda schema: keep_only(schema, {"type", "description", "enum"})),
    "items dropped": on_properties(lambda schema: schema.pop("items", None)),
    "no wrapper": on_tool_lines(lambda tool: json.dumps(tool["function"])),
    "ollama: a Go struct": on_tool_lines(go_struct),
    "dynamo: sorted keys": on_tool_lines(lambda tool: json.dumps(tool, sort_keys=True, ensure_ascii=False)),
    "smg: compact JSON": on_tool_lines(lambda tool: json.dumps(tool, separators=(",", ":"), ensure_ascii=False)),
    "ASCII escapes": on_tool_lines(json.dumps),
    "tools reversed": on_body(lambda body: (body.get("tools") or []).reverse()),
    "the last tool lost": on_body(lambda body: len(functions(body)) > 1 and body["tools"].pop()),
    "dynamo: tools dropped": on_body(lambda body: keep_only(body, body.keys() - {"tools", "tool_choice"})),
    "tools shown despite none": on_body(lambda body: body.get("tool_choice") == "none" and body.pop("tool_choice")),
    "tgi: tools past the template": on_body(appending_tools),
    "descriptions cut short": on_functions(lambda f: "description" in f and f.update(description=f["description"][:9])),
    # Calls and results.
    "sorted arguments": on_arguments(lambda arguments: dict(sorted(arguments.items(), reverse=True))),
    "vllm: numbers in a wrapper": on_arguments(lambda each: {key: {"$number": value} for key, value in each.items()}),
    "a silent fall-back": as_plain_lines,
    "vllm: null as a word": on_messages(lambda each: each.get("content", "") is None and each.update(content="None")),
    "vllm: results lost": on_messages(lambda each: each["role"] == "tool" and each.update(content="<tools>\n</tools>")),
    # Messages and controls.
    "sglang: developer dropped": without_messages(lambda message: message["role"] == "developer"),
    "system dropped": without_messages(lambda message: message["role"] == "system"),
    "litellm: reasoning stripped": on_messages(lambda message: message.pop("reasoning_content", None)),
    "a system prompt of the gateway's": on_body(
        lambda body: (
            len(body["messages"]) == 3 and body["messages"].insert(0, {"role": "system", "content": "Be ours."})
        )
    ),
    "router: template kwargs dropped": on_body(lambda body: body.pop("chat_template_kwargs", None)),
    "effort dropped": on_body(lambda body: body.pop("reasoning_effort", None)),
    # The prompt itself.
    "kimi: no generation prompt": on_prompt(lambda prompt: prompt.rpartition("<|im_start|>assistant")[0]),
    "a token repeated": replacing("<|im_start|>user", "<|im_start|><|im_start|>user"),
    "spaces lost": replacing(" ", ""),
    "block white space kept": replacing("<|im_end|>\n", "<|im_end|>\n\n"),
    "compatibility forms": on_prompt(lambda prompt: unicodedata.normalize("NFKC", prompt)),
    "litellm: usage too low": miscounting(-3),
}


def _on_both(change):
    """The routes still agree."""
    on_chat = on_prompt(change)

    def fault(call):
        if call.path == "/generate":
            call.body["text"] = change(call.body["text"])
            return None
        return on_chat(call)

    return fault


def _refusing_both(status, word):
    return lambda call: Answer({"error": "No."}, status) if word.encode() in call.raw else None


ON_BOTH = {
    "500 to tools": _refusing_both(500, "parameters"),
    "400 to tools": _refusing_both(400, "parameters"),
    "tool results lose their tags": _on_both(lambda prompt: re.sub("</?tool_response>\n?", "", prompt)),
    "a line break more after calls": _on_both(lambda prompt: prompt.replace("</tool_call>", "</tool_call>\n")),
    "a change inside the user's text": _on_both(lambda prompt: prompt.replace("&", "&amp;")),
    "the tools' JSON without spaces": _on_both(lambda prompt: prompt.replace('", "', '","')),
}
