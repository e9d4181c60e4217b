"""Pieces of requests."""

from support import TOOL

ARGUMENTS = '{"port": "Oban", "day": 2.0}'


def said(role, content, **fields):
    return {"role": role, "content": content, **fields}


def chat(*messages, **fields):
    return {"messages": list(messages), **fields}


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


def tool(**fields):
    return {"type": "function", "function": TOOL["function"] | fields}


def tool_with(**properties):
    return tool(parameters={"type": "object", "properties": properties})


def tool_call(arguments=ARGUMENTS, call_id="call_1"):
    return {"id": call_id, "type": "function", "function": {"name": "tide", "arguments": arguments}}


SYSTEM = said("system", "You pilot boats.")
QUESTION = said("user", "High tide?")
ANSWER = said("assistant", "At six.")
FOLLOW_UP = said("user", "And low tide?")
RESULT = said("tool", "06:10", tool_call_id="call_1")


def exchange(call=None, result=RESULT, **assistant):
    """A question, a call and its result."""
    calling = {"role": "assistant", "content": None, "tool_calls": [call or tool_call()]} | assistant
    return chat(QUESTION, calling, result)


def answered(content="At six.", **fields):
    """A finished turn, and the next question."""
    return chat(QUESTION, said("assistant", content, **fields), FOLLOW_UP)
