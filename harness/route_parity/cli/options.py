"""The flags that several commands share. Each is a field of `Settings`."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from route_parity.runner.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])


def _pairs(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, Any] | None:
    pairs = {}
    for text in values:
        key, equals, value = text.partition("=")
        if not equals or not key.isidentifier():
            raise click.BadParameter("expected KEY=VALUE, such as enable_thinking=false")
        try:
            pairs[key] = json.loads(value.lower() if value in ("True", "False") else value)
        except ValueError:
            pairs[key] = value
    return pairs or None


def _each(metavar: str, text: str, **more: Any) -> dict[str, Any]:
    return {"multiple": True, "metavar": metavar, "help": f"{text} Repeats.", **more}


def _one(metavar: str, text: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": text, **more}


def _choice(choices: str, text: str) -> dict[str, Any]:
    return {"type": click.Choice(choices.split()), "help": text}


_SWITCH = {"default": None}
OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "families": ("--family", _each("NAME|all", "A template family.")),
    "models": ("--model", _each("REPO[@REV]|DIR", "A model's own template, tokenizer and config.")),
    "releases": (
        "--release",
        _each("BUILD", "An SGLang version, latest, checkout, wheel, git+URL@REV or environment."),
    ),
    "routes": (
        "--routes",
        _each("A,B[,C]", "Each is KIND, KIND@BUILD or KIND=URL; the first is the reference."),
    ),
    "cases": ("--case", _each("GLOB", "Only these cases, or these cells.")),
    "requests": ("--requests", _each("FILE|-", "Your own requests instead of the built-in cases.")),
    "case_paths": ("--case-path", _each("PATH", "Your own case files, beside the built-in ones.")),
    "family_paths": ("--family-path", _each("DIR", "Your own family manifests.")),
    "real_models": (
        "--real-models/--no-real-models",
        _SWITCH | {"help": "Use each family's own model files."},
    ),
    "trust_remote_code": (
        "--trust-remote-code/--no-trust-remote-code",
        _SWITCH | {"help": "Let a model's code run."},
    ),
    "server_args": (
        "--server-arg",
        _each("FLAGS", "For SGLang, as in --server-arg='--tool-call-parser qwen'."),
    ),
    "template_kwargs": (
        "--template-kwarg",
        _each("KEY=VALUE", "Sent in chat_template_kwargs.", callback=_pairs),
    ),
    "renderer_options": (
        "--renderer-option",
        _each("KEY=VALUE", "For the renderers route.", callback=_pairs),
    ),
    "engine": ("--engine", _choice("weightless cpu cuda", "What to start. Default: weightless.")),
    "sie": ("--sie", _one("BUILD", "Make queued and chat this SIE's own two routes.")),
    "fix": ("--fix", _choice("as-sent", "Run the engine with the as-sent hook.")),
    "weights": (
        "--weights",
        _choice("real dummy", "For a whole server. Default: real for --model, else dummy."),
    ),
    "gpus": ("--gpus", _one("0,1", "The GPUs that a cuda server may use.")),
    "tp": ("--tp", _one("N", "Tensor parallelism of a cuda server.", type=int)),
    "start_timeout": (
        "--start-timeout",
        _one("SECONDS", "For a whole server to load. Default: 1800.", type=float),
    ),
    "servers": ("--servers", _one("N", "How many to run at once. Default: as many as fit.", type=int)),
    "url": ("--url", _one("URL", "A live server, instead of starting one.")),
    "served_models": ("--served-model", _each("[URL=]NAME", "The model name to send to a live server.")),
    "api_key_envs": (
        "--api-key-env",
        _each("[URL=]VARIABLE", "The environment variable that holds the key."),
    ),
    "headers": ("--header", _each("[URL=]'NAME: VALUE'", "$VARIABLE in it is read from the environment.")),
    "ca_bundles": ("--ca-bundle", _each("[URL=]FILE", "The certificates to trust.")),
    "input_logprobs": (
        "--input-logprobs/--no-input-logprobs",
        _SWITCH | {"help": "Let a live server be asked for them, if nothing cheaper shows a prompt."},
    ),
    "concurrency": (
        "--concurrency",
        _one("N", "Requests in flight per server. Default: up to 5; live, 1.", type=int),
    ),
    "timeout": ("--timeout", _one("SECONDS", "For one reply. Default: 60.", type=float)),
    "retries": ("--retries", _one("N", "After 429, 503 or a dropped connection. Default: 6.", type=int)),
    "generate": ("--generate", _one("N", "On drift, compare N greedy tokens from both routes.", type=int)),
    "known": ("--known", _one("FILE", "Drift that is accepted, and its baseline.")),
    "evidence": (
        "--evidence",
        _choice("ids count", "With count, equal counts pass where prompts are hidden."),
    ),
    "require_retention": (
        "--require-retention",
        _choice("none template tool-cycle all", "Of replayed reasoning."),
    ),
    "shard": ("--shard", _one("I/N", "Run this part of the matrix.")),
    "previous": ("--previous", _one("REPORT", "Lead with what changed since this report.json.")),
    "out": ("--out", _one("DIR", "Where to write. Default: reports.")),
}


def run_options(*only: str) -> Callable[[F], F]:
    """Add `--config` and these settings' flags, or all of them."""

    def decorate(command: F) -> F:
        for name in reversed(only or OPTIONS):
            flag, details = OPTIONS[name]
            command = click.option(flag, name, **details)(command)
        return click.option("--config", metavar="FILE", help="Default: route-parity.yaml, if it is here.")(command)

    return decorate


@dataclass(frozen=True)
class Invocation:
    settings: "Settings"
    base: "Settings"
    """What the config file alone says."""
    config: str | None


def invocation(flags: dict[str, Any]) -> Invocation:
    from route_parity.runner.setting_checks import check_secrets
    from route_parity.runner.settings import config_path, load_config, overridden

    given = {name: value for name, value in flags.items() if name in OPTIONS and value not in (None, ())}
    base = load_config(config_path(flags["config"]))
    settings = overridden(base, given)
    check_secrets(settings)
    return Invocation(settings, base, flags["config"])


def with_stdin_saved(settings: "Settings") -> "Settings":
    """The requests of standard input are kept beside the reports, for the printed `repro` lines to read."""
    from msgspec.structs import replace

    if "-" not in settings.requests:
        return settings
    from route_parity.requests.files import save_requests

    saved = Path(settings.out) / "stdin"
    save_requests(sys.stdin.buffer, "standard input", saved)
    return replace(settings, requests=tuple(str(saved) if each == "-" else each for each in settings.requests))
