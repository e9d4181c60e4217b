"""A run's families by name. Each is fetched or built when it is first used."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.core.secrets import hide_in_urls, map_strings
from route_parity.models.family import Family, from_manifest, from_model, model_name
from route_parity.models.manifest import load_manifests
from route_parity.models.template import Tokenizer
from route_parity.system.cache import sha256


@dataclass(frozen=True)
class ModelOptions:
    models: Sequence[str] = ()
    family_paths: Sequence[str] = ()
    own_files: bool = False
    """A family gets its model's own tokenizer and config, and not the stand-in."""
    trust_remote_code: bool = False
    template_kwargs: Mapping[str, Any] = field(default_factory=dict)


class Fingerprint(NamedTuple):
    template: str
    tokenizer: str | None


class ModelLibrary:
    """Safe to use from several threads."""

    def __init__(self, options: ModelOptions, progress: Progress) -> None:
        self._options, self._progress = options, progress
        self.manifests = load_manifests([Path(folder) for folder in options.family_paths])
        self._models = {model_name(model): model for model in options.models}
        if len(self._models) < len(set(options.models)):
            raise ParityError("two models end in the same name, which cell ids could not tell apart")
        self._families: dict[str, Family] = {}
        self._tokenizers = WeakValueDictionary[str, Tokenizer]()
        self._fingerprints: dict[str, Fingerprint] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def add_model(self, name: str, model: str) -> None:
        """`model` is a folder, or a repo of the Hub."""
        self._models[name] = model

    def family(self, name: str) -> Family:
        with self._locks[name]:
            if name not in self._families:
                self._families[name] = self._new_family(name)
            return self._families[name]

    def _new_family(self, name: str) -> Family:
        options, code = self._options, self._options.trust_remote_code
        if name in self._models:
            family = from_model(self._models[name], self._progress, code=code, manifests=self.manifests.values())
        else:
            family = from_manifest(name, self.manifests[name], self._progress, own_model=options.own_files, code=code)
        # They become part of requests and prompts, which reports show whole.
        kwargs = map_strings(hide_in_urls, {**family.template_kwargs, **options.template_kwargs})
        return replace(family, name=name, template_kwargs=kwargs)

    def tokenizer(self, name: str) -> Tokenizer:
        """It is kept only while someone uses it, since each takes tens of MB."""
        family = self.family(name)
        with self._locks[name]:
            tokenizer = self._tokenizers.get(name)
            if tokenizer is None:
                tokenizer = self._tokenizers[name] = Tokenizer(family, self._progress)
                self._fingerprints[name] = Fingerprint(sha256(tokenizer.source), tokenizer.sha256)
            return tokenizer

    def fingerprint(self, name: str) -> Fingerprint | None:
        """Of the files that its tokenizer was loaded from. None if it never was."""
        return self._fingerprints.get(name)
