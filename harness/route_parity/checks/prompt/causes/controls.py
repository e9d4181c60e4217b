"""Causes in how a request's controls reach the template."""

from route_parity.checks.prompt.causes.registry import IN_THE_ROUTE, Paths, Touch, Touches, cause, key_form
from route_parity.checks.prompt.values import MISSING, kind_of
from route_parity.core.template_input import TemplateInput, sent
from route_parity.core.wire import Body

_EFFORT = "reasoning_effort"
_WITH_EFFORT = "sets the effort"
_SAY_IT = "Set the template's own variables in `chat_template_kwargs` instead."


def _switch_thinking(template_input: TemplateInput, on: bool) -> None:
    template_input.variables = {"thinking": on, "enable_thinking": on} | template_input.variables


def _on_or_off(on: bool) -> str:
    return "on" if on else "off"


def _asked_kwargs(template_input: TemplateInput) -> Body:
    return template_input.body.get("chat_template_kwargs") or {}


def _asked_effort(template_input: TemplateInput) -> Touch | None:
    """Where the request has the effort that the template reads."""
    if _EFFORT in _asked_kwargs(template_input):
        return Touch(f"$.chat_template_kwargs.{_EFFORT}", "sent in chat_template_kwargs")
    return None if template_input.body.get(_EFFORT) is None else Touch(f"$.{_EFFORT}", "sent as a field")


def _fall_back(template_input: TemplateInput, name: str, fallbacks: Body) -> bool:
    """Leave a variable as it would be had the request not set it. Says whether that changed it."""
    asked = template_input.variables.pop(name, MISSING)
    if name in fallbacks:
        template_input.variables[name] = fallbacks[name]
    return bool(asked != fallbacks.get(name, MISSING))


@cause(
    "effort-overridden-by-default",
    "The server's default for `reasoning_effort` wins over the request's.",
    "Take it out of the server's default template kwargs. On SGLang 1.0.1, an effort in `chat_template_kwargs` wins.",
)
def effort_overridden_by_default(template_input: TemplateInput) -> Touches:
    asked = _asked_effort(template_input)
    defaults = template_input.default_variables
    if asked and _EFFORT in defaults and _fall_back(template_input, _EFFORT, defaults):
        yield asked


@cause(
    "template-kwargs-dropped",
    "The request's `chat_template_kwargs` do not reach the template.",
    "Make the gateway pass unknown fields on, or set the values as the server's defaults.",
)
def template_kwargs_dropped(template_input: TemplateInput) -> Touches:
    fallbacks = dict(template_input.default_variables)
    if template_input.body.get(_EFFORT) is not None:
        fallbacks[_EFFORT] = template_input.body[_EFFORT]
    for name in _asked_kwargs(template_input):
        if _fall_back(template_input, name, fallbacks):
            company = ", with tools" if template_input.body.get("tools") else ""
            yield Touch(f"$.chat_template_kwargs.{name}", key_form(name) + company)


@cause(
    "reasoning-effort-dropped",
    "The request's `reasoning_effort` does not reach the template.",
    "Make the route pass it on, or set the effort as the server's default.",
)
def reasoning_effort_dropped(template_input: TemplateInput) -> Touches:
    asked = _asked_effort(template_input)
    if asked and _fall_back(template_input, _EFFORT, template_input.default_variables):
        yield asked


@cause(
    "thinking-object-read",
    "The request's `thinking` object sets the template's thinking switch and effort.",
    _SAY_IT,
)
def thinking_object_read(template_input: TemplateInput) -> Touches:
    if isinstance(thinking := template_input.body.get("thinking"), dict):
        on = thinking.get("type") != "disabled"
        _switch_thinking(template_input, on)
        yield Touch("$.thinking", _on_or_off(on))
        if thinking.get("effort") is not None:
            template_input.variables.setdefault(_EFFORT, thinking["effort"])
            yield Touch("$.thinking.effort", _WITH_EFFORT)


@cause(
    "reasoning-object-read",
    "The request's `reasoning` object sets the template's thinking switch and effort.",
    _SAY_IT,
)
def reasoning_object_read(template_input: TemplateInput) -> Touches:
    if isinstance(reasoning := template_input.body.get("reasoning"), dict):
        if effort := reasoning.get("effort") or reasoning.get(_EFFORT):
            template_input.variables[_EFFORT] = effort
            _switch_thinking(template_input, effort != "none")
            yield Touch("$.reasoning.effort", "off" if effort == "none" else _WITH_EFFORT)
        elif reasoning.get("enabled"):
            _switch_thinking(template_input, True)
            yield Touch("$.reasoning.enabled", "on")


@cause(
    "effort-switches-thinking",
    '`reasoning_effort` also sets `enable_thinking`: off for "none", on for the rest.',
    _SAY_IT,
    {"both ways": True, "off only": False},
)
def effort_switches_thinking(template_input: TemplateInput, also_on: bool) -> Touches:
    effort = template_input.body.get("reasoning_effort")
    if effort == "none" or (effort is not None and also_on):
        _switch_thinking(template_input, effort != "none")
        yield Touch("$.reasoning_effort", _on_or_off(effort != "none"))


@cause("low-effort-switch-set", '`reasoning_effort: "low"` also sets the template\'s `low_effort`.', _SAY_IT)
def low_effort_switch_set(template_input: TemplateInput) -> Paths:
    if template_input.variables.get("reasoning_effort") == "low":
        template_input.variables.setdefault("low_effort", True)
        yield "$.reasoning_effort"


@cause(
    "response-format-rendered",
    "`response_format` is handed to the template, which prints it.",
    "State the format in a message, if the model should read it on every route.",
)
def response_format_rendered(template_input: TemplateInput) -> Paths:
    if template_input.body.get("response_format"):
        template_input.variables.setdefault("response_format", template_input.body["response_format"])
        yield "$.response_format"


@cause("generation-prompt-dropped", "The prompt does not open the assistant's turn.", IN_THE_ROUTE)
def generation_prompt_dropped(template_input: TemplateInput) -> Paths:
    if template_input.add_generation_prompt:
        template_input.add_generation_prompt = False
        yield "$.add_generation_prompt"


@cause(
    "continuation-ignored",
    "`continue_final_message` is ignored: the last message is closed and a new turn opens.",
    "End the conversation with an assistant message that has text, on a route that passes the field on.",
)
def continuation_ignored(template_input: TemplateInput) -> Touches:
    if template_input.continue_final_message:
        template_input.continue_final_message, template_input.add_generation_prompt = False, True
        last = sent(template_input.messages[-1]) if template_input.messages else {}
        role, content = (kind_of(last.get(key, MISSING)) for key in ("role", "content"))
        yield Touch("$.continue_final_message", f"the last role is {role} and its content {content}")
