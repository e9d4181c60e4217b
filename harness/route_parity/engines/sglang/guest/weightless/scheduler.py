"""Stands where the model would: it answers each request with the ids that it received.

The answer is ordinary generated text, so it comes back through any API and any gateway, and it cannot
be mistaken for another request's.
"""

import base64
import dataclasses
import re
import signal
import struct
from array import array
from typing import Any

import zmq
from sglang.srt.managers import io_struct

CAPACITY = 1 << 24
_TOKEN = 0
_FINISHED = {"type": "length", "length": 1}
_FORCED_TOOL = re.compile(r'"name": {"type": "string", "enum": \[(".*?")\]}, "parameters"')
_OUTPUT = io_struct.BatchStrOutput
_FIELDS = getattr(_OUTPUT, "__struct_fields__", None) or [field.name for field in dataclasses.fields(_OUTPUT)]
# Releases before these helpers pickle their messages.
_receive = getattr(io_struct, "sock_recv", zmq.Socket.recv_pyobj)
_send = getattr(io_struct, "sock_send", zmq.Socket.send_pyobj)

identity: dict[str, Any] = {}
"""What `/server_info` says about this engine, under `route_parity`."""


def _echo(request: Any, harmony: bool) -> str:
    ids = request.input_ids
    text = f"prompt-ids:{base64.b64encode(struct.pack(f'<{len(ids)}I', *ids)).decode()}:end"
    # A forced tool call is parsed from JSON, and a stream drops whatever else the model says.
    if forced := _FORCED_TOOL.search(request.sampling_params.json_schema or ""):
        text = f'[{{"name": {forced[1]}, "parameters": {{"echo": "{text}"}}}}]'
    if harmony:
        # gpt-oss's parsers drop what is outside a channel.
        return f"<|channel|>final<|message|>{text}<|return|>"
    # Before 0.5.14, /v1/messages leaves reasoning out of its reply.
    return f"</think>{text}" if request.require_reasoning else text


def _finished(request: Any, echo: str) -> dict[str, Any]:
    """Older releases stream only the name of a forced call that comes in one piece, but show `matched`."""
    return _FINISHED | ({"matched": echo} if request.stream and request.sampling_params.json_schema else {})


def _answer(requests: list[Any], harmony: bool) -> Any:
    each = len(requests)
    counts = [len(request.input_ids) for request in requests]
    echoes = [_echo(request, harmony) for request in requests]
    values: dict[str, Any] = {
        "rids": [request.rid for request in requests],
        "finished_reasons": [_finished(*each) for each in zip(requests, echoes, strict=True)],
        "output_strs": echoes,
        "output_ids": [array("q", [_TOKEN]) for _ in requests],
        "output_ids_flat": array("q", [_TOKEN] * each),
        "output_ids_offsets": list(range(each + 1)),
        "prompt_tokens": counts,
        "completion_tokens": [1] * each,
        **{name: [0] * each for name in ("reasoning_tokens", "cached_tokens", "retraction_counts")},
    }
    if any(request.return_logprob for request in requests):
        values |= {name: [[] for _ in requests] for name in _FIELDS if name.endswith(("probs_val", "probs_idx"))}
    if "request_stats" in _FIELDS:
        stats = io_struct.RequestOutputStats
        zeros = {name: 0 if name.endswith(("tokens", "count")) else None for name in stats.__struct_fields__}
        values["request_stats"] = [stats(**zeros | {"prompt_tokens": count}) for count in counts]
    return _OUTPUT(**{name: values.get(name) for name in _FIELDS})


def run_scheduler(server_args: Any, port_args: Any, *args: Any, **kwargs: Any) -> None:
    context = zmq.Context()
    inbox, outbox = context.socket(zmq.PULL), context.socket(zmq.PUSH)
    inbox.connect(port_args.scheduler_input_ipc_name)
    outbox.connect(port_args.tokenizer_ipc_name)
    ready = next(argument for argument in (*args, *kwargs.values()) if hasattr(argument, "send"))
    limits = dict.fromkeys(("max_total_num_tokens", "max_req_len", "max_req_input_len"), CAPACITY)
    ready.send({"status": "ready", "startup_time": None, **limits})
    harmony = server_args.reasoning_parser == "gpt-oss"
    while True:
        message = _receive(inbox)
        if isinstance(message, io_struct.TokenizedGenerateReqInput):
            _send(outbox, _answer([message], harmony))
        elif isinstance(message, io_struct.BatchTokenizedGenerateReqInput):
            _send(outbox, _answer(message.batch, harmony))
        elif isinstance(message, io_struct.GetInternalStateReq):
            _send(outbox, io_struct.GetInternalStateReqOutput(internal_state={"route_parity": identity}))


def run_detokenizer(*_: Any, **__: Any) -> None:
    while True:
        signal.pause()
