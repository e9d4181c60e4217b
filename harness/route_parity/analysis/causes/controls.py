"""Causes in how a request's controls reach the template."""

from route_parity.analysis.causes.registry import IN_THE_ROUTE, Paths, Touch, Touches, cause, drop, drop_named
from route_parity.analysis.values import MISSING, kind_of
from route_parity.core.draft import Draft, sent

_SAY_IT = "Set the template's own switch in `chat_template_kwargs`, which both routes pass on."


def _switch_thinking(draft: Draft, on: bool) -> None:
    draft.variables = {"thinking": on, "enable_thinking": on} | draft.variables


@cause(
    "template-kwargs-dropped",
    "`chat_template_kwargs` does not reach the template.",
    "Make the gateway pass unknown fields on, or set the values as the server's defaults.",
)
def template_kwargs_dropped(draft: Draft) -> Touches:
    yield from drop_named(draft.variables, draft.body.get("chat_template_kwargs") or (), "$.chat_template_kwargs")


@cause(
    "effort-overridden-by-default",
    "The server's default for `reasoning_effort` wins over the request's.",
    "Send the effort in `chat_template_kwargs`, or take it out of the server's default template kwargs.",
)
def effort_overridden_by_default(draft: Draft) -> Paths:
    default = draft.default_variables.get("reasoning_effort")
    in_kwargs = "reasoning_effort" in (draft.body.get("chat_template_kwargs") or {})
    if default is not None and not in_kwargs and draft.variables.get("reasoning_effort") != default:
        draft.variables["reasoning_effort"] = default
        yield "$.reasoning_effort"


@cause("reasoning-effort-dropped", "`reasoning_effort` does not reach the template.", _SAY_IT)
def reasoning_effort_dropped(draft: Draft) -> Paths:
    yield from drop(draft.variables, ["reasoning_effort"], "$")


@cause("thinking-object-read", "The request's `thinking` object sets the template's switches.", _SAY_IT)
def thinking_object_read(draft: Draft) -> Paths:
    if isinstance(thinking := draft.body.get("thinking"), dict):
        if thinking.get("effort") is not None:
            draft.variables.setdefault("reasoning_effort", thinking["effort"])
        _switch_thinking(draft, thinking.get("type") != "disabled")
        yield "$.thinking"


@cause("reasoning-object-read", "The request's `reasoning` object sets the template's switches.", _SAY_IT)
def reasoning_object_read(draft: Draft) -> Paths:
    if isinstance(reasoning := draft.body.get("reasoning"), dict):
        if effort := reasoning.get("effort") or reasoning.get("reasoning_effort"):
            draft.variables["reasoning_effort"] = effort
            _switch_thinking(draft, effort != "none")
            yield "$.reasoning.effort"
        elif reasoning.get("enabled"):
            _switch_thinking(draft, True)
            yield "$.reasoning.enabled"


@cause(
    "effort-switches-thinking",
    '`reasoning_effort` also sets `enable_thinking`: off for "none", on for the rest.',
    _SAY_IT,
    {"both ways": True, "off only": False},
    narrow=True,
)
def effort_switches_thinking(draft: Draft, also_on: bool) -> Touches:
    effort = draft.body.get("reasoning_effort")
    if effort == "none" or (effort is not None and also_on):
        _switch_thinking(draft, effort != "none")
        yield Touch("$.reasoning_effort", "off" if effort == "none" else "on")


@cause("low-effort-switch-set", '`reasoning_effort: "low"` also sets the template\'s `low_effort`.', _SAY_IT)
def low_effort_switch_set(draft: Draft) -> Paths:
    if draft.variables.get("reasoning_effort") == "low":
        draft.variables.setdefault("low_effort", True)
        yield "$.reasoning_effort"


@cause(
    "response-format-rendered",
    "`response_format` is handed to the template, which prints it.",
    "State the format in a message, if the model should read it on every route.",
)
def response_format_rendered(draft: Draft) -> Paths:
    if draft.body.get("response_format"):
        draft.variables.setdefault("response_format", draft.body["response_format"])
        yield "$.response_format"


@cause("generation-prompt-dropped", "The prompt does not open the assistant's turn.", IN_THE_ROUTE)
def generation_prompt_dropped(draft: Draft) -> Paths:
    if draft.add_generation_prompt:
        draft.add_generation_prompt = False
        yield "$.add_generation_prompt"


@cause(
    "continuation-ignored",
    "`continue_final_message` is ignored: the last message is closed and a new turn opens.",
    "End the conversation with an assistant message that has text, on a route that passes the field on.",
)
def continuation_ignored(draft: Draft) -> Touches:
    if draft.continue_final_message:
        draft.continue_final_message, draft.add_generation_prompt = False, True
        last = sent(draft.messages[-1]) if draft.messages else {}
        role, content = (kind_of(last.get(key, MISSING)) for key in ("role", "content"))
        yield Touch("$.continue_final_message", f"the last role is {role} and its content {content}")
