"""What makes the weightless engine quick must change no reading."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
import tokenizers

import route_parity
from internals import DEFAULT_RELEASES, front_end
from route_parity.core.progress import SILENT
from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.project import GUEST
from route_parity.engines.sglang.readout import prompt_ids
from route_parity.models.family import from_manifest, from_model
from route_parity.models.manifest import load_manifests
from route_parity.models.template import Tokenizer
from route_parity.system.pipeline import PipeliningEndpoint
from support import SMOLLM2, ask, write_requests

GUEST_ENV = frontend.WEIGHTLESS_ENV | {"PYTHONPATH": str(GUEST)}
DESCRIBE = """
import copy, hashlib, sys
from weightless import vocabulary
shared, *folders = sys.argv[1:]
if shared == "shared":
    vocabulary.share()
    for folder in folders:
        vocabulary.load(folder)
    assert vocabulary._loaded
from tokenizers import Tokenizer
from transformers import AutoTokenizer
for folder in folders:
    loaded = AutoTokenizer.from_pretrained(folder)
    plain = Tokenizer.from_file(folder + "/tokenizer.json")
    twin = copy.deepcopy(loaded)
    twin.add_tokens(["only in the copy"])
    for each in (loaded.backend_tokenizer, twin.backend_tokenizer, plain, copy.deepcopy(plain)):
        print(hashlib.sha256(each.to_str().encode()).hexdigest(), each.encode("Café 2048<|im_end|>").ids)
"""
ENCODE = """
import sys
from transformers import AutoTokenizer
from weightless import memos
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
ways = [{}, {"add_special_tokens": False}, {"split_special_tokens": True}, {"truncation": True, "max_length": 2}, {}]
before = [tokenizer.encode("High tide<|eot_id|>", **way) for way in ways]
memos.once_started()
print(before == [tokenizer.encode("High tide<|eot_id|>", **way) for way in ways], len(set(map(tuple, before))))
"""


def family(name):
    return from_manifest(name, load_manifests()[name], SILENT, own_model=False, code=False)


@pytest.fixture(scope="module")
def padded(tmp_path_factory):
    """A real model's folder, whose tokenizer file asks for truncation and padding."""
    folder = shutil.copytree(from_model(SMOLLM2, SILENT, code=False).folder, tmp_path_factory.mktemp("m") / "padded")
    backend = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    backend.enable_truncation(8)
    backend.enable_padding(length=64)
    backend.save(str(folder / "tokenizer.json"))
    return folder


@pytest.mark.engine
@pytest.mark.parametrize("release", [DEFAULT_RELEASES[0], DEFAULT_RELEASES[-1]])
def test_a_shared_vocabulary_gives_the_tokenizers_that_the_library_does(release, padded):
    python = front_end(release).python
    folders = [padded, *(family(name).folder for name in ("qwen3.8", "llama-3.1"))]
    alone, shared = (
        subprocess.check_output([python, "-c", DESCRIBE, way, *folders], env=GUEST_ENV).splitlines()
        for way in ("alone", "shared")
    )
    assert (len(alone), shared) == (4 * len(folders), alone)


@pytest.mark.engine
def test_a_remembered_encoding_is_not_used_under_other_options():
    python = front_end(DEFAULT_RELEASES[-1]).python
    command = [python, "-c", ENCODE, family("llama-3.1").folder]
    assert subprocess.check_output(command, env=GUEST_ENV).split() == [b"True", b"4"]


@pytest.mark.engine
def test_counts_ignore_the_truncation_and_padding_of_a_tokenizer_file(padded):
    text = "When is high tide at the mouth of the river, and how high will it be?"
    odd, usual = (Tokenizer(from_model(model, SILENT, code=False)).encode(text) for model in (str(padded), SMOLLM2))
    assert odd == usual and 8 < len(usual) < 64


@pytest.mark.engine
def test_a_bad_schema_is_refused_by_every_fork_and_every_time(tmp_path):
    def with_minimum(value):
        parameters = {"type": "object", "properties": {"day": {"type": "integer", "minimum": value}}}
        return ask(tools=[{"type": "function", "function": {"name": "f", "description": "", "parameters": parameters}}])

    log = write_requests(tmp_path / "log.jsonl", *map(with_minimum, [1, True, "1", 1, True]))
    report = route_parity.run(families=["qwen3", "glm-5"], releases="1.0.1", requests=log)
    refused = [cell.causes == ("refuses-tool-schema",) for cell in report.cells]
    assert refused == [False, True, True, False, True] * 2


@pytest.mark.engine
def test_pipelined_replies_come_in_order_whatever_their_size(live):
    bodies = [ask("tide " * size, model="any") for size in (1, 60_000, 3, 60_000, 2)]
    bodies.insert(2, {"messages": []})
    with closing(PipeliningEndpoint(int(live.rpartition(":")[2]))) as endpoint:
        together = endpoint.post_all("/v1/chat/completions", bodies, {})
        apart = [endpoint.post("/v1/chat/completions", body) for body in bodies]
    assert [reply.status for reply in together] == [200, 200, 400, 200, 200, 200]
    assert [prompt_ids([each.json()]) for each in together] == [prompt_ids([each.json()]) for each in apart]


def test_a_first_run_starts_no_thread_pool_for_encoding():
    program = (
        "import psutil, route_parity.models.standin, tokenizers\n"
        "tokenizers.Tokenizer(tokenizers.models.BPE()).encode_batch_fast(['a', 'b'])\n"
        "print(psutil.Process().num_threads())"
    )
    env = {name: value for name, value in os.environ.items() if name != "TOKENIZERS_PARALLELISM"}
    assert subprocess.check_output([sys.executable, "-c", program], env=env) == b"1\n"
