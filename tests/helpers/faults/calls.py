"""Faults in replayed tool calls and their results."""

import json

from faults.bodies import ARGUMENTS, QUESTION, RESULT, chat, exchange, said, tool_call
from faults.play import LEDGER, PLAIN, Play, deleting, replacing, sending, setting

COMPACT = '{"port":"Oban","day":2.0}'
TWO_CALLS = said("assistant", None, tool_calls=[tool_call(), tool_call("{}", "call_2")])
OTHER_RESULT = said("tool", "18:40", tool_call_id="call_2")


def _with_arguments(arguments):
    return exchange(tool_call(arguments))


def _arguments_become(arguments):
    return setting("messages", 1, "tool_calls", 0, "function", "arguments", to=arguments)


PLAYS = [
    Play({"argument-keys-sorted": [PLAIN]}, exchange(), _arguments_become('{"day": 2.0, "port": "Oban"}')),
    Play({"whole-float-as-integer": [PLAIN]}, exchange(), _arguments_become('{"port": "Oban", "day": 2}')),
    Play({"big-integer-as-float": ["beyond 64 bits"]}, _with_arguments(json.dumps({"day": 10**25 + 1}))),
    Play(
        {"big-integer-as-float": ["beyond 53 bits"]},
        _with_arguments(json.dumps({"day": 2**60 + 1})),
        _arguments_become(json.dumps({"day": float(2**60)})),
    ),
    Play({"arguments-emptied": [PLAIN]}, _with_arguments('{"port": "Oban", "day": NaN}'), _arguments_become("{}")),
    Play(
        {"arguments-default-added": ["text that is not JSON becomes {}"]},
        _with_arguments('{"port": "Ob'),
        _arguments_become("{}"),
    ),
    Play({"arguments-default-added": ['"" becomes {}']}, _with_arguments(""), _arguments_become("{}")),
    Play({"arguments-not-parsed": [PLAIN]}, exchange(), replacing(ARGUMENTS, json.dumps(ARGUMENTS)), LEDGER),
    # Qwen3's template prints a string as it is.
    Play({"arguments-not-parsed": [PLAIN]}, _with_arguments(COMPACT), replacing(ARGUMENTS, COMPACT)),
    Play({"arguments-respelled": ["without spaces"]}, exchange(), replacing(ARGUMENTS, COMPACT)),
    Play({"arguments-pasted-as-sent": [PLAIN]}, _with_arguments(COMPACT), replacing(ARGUMENTS, COMPACT), LEDGER),
    Play(
        {"call-keys-rebuilt": ["name put first"]},
        exchange(tool_call() | {"function": {"arguments": ARGUMENTS, "name": "tide"}}),
        family=LEDGER,
    ),
    Play(
        {"call-keys-rebuilt": ['the key "origin"']},
        exchange(tool_call() | {"function": {"name": "tide", "arguments": ARGUMENTS, "origin": "almanac"}}),
        family=LEDGER,
    ),
    Play({"call-ids-renamed": [PLAIN]}, exchange(), replacing("call_1", "functions.tide:0"), LEDGER),
    Play({"result-ids-dropped": [PLAIN]}, exchange(), deleting("messages", 2, "tool_call_id"), LEDGER),
    Play(
        {"results-reordered": [PLAIN]},
        chat(QUESTION, TWO_CALLS, OTHER_RESULT, RESULT),
        sending(chat(QUESTION, TWO_CALLS, RESULT, OTHER_RESULT)),
    ),
]
