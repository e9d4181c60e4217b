"""What SGLang's front end needs installed, and the variables that it runs with."""

import re
from collections.abc import Sequence
from pathlib import Path

from route_parity.engines.sglang.project import LOCKS
from route_parity.installs.needs import Declared, Needs, Wanted, as_declared
from route_parity.system.process import OFFLINE, QUIET

_ALONE = ("xgrammar", "apache-tvm-ffi")
_ALWAYS = (
    "transformers tokenizers openai jinja2 fastapi uvicorn uvloop httptools pydantic pyzmq msgspec psutil "
    "pybase64 requests aiohttp pillow python-multipart partial-json-parser jsonschema setproctitle dill orjson"
)
_WHERE_DECLARED = ("meteorjson", "blake3", "xxhash", "tiktoken")
# They need a GPU or torch, serve other protocols, or are for models that are not rendered by a template.
_LEFT_OUT = re.compile(
    r".*(cuda|cu1\d|torch|flash|kernel|triton|grpc).*|(nvidia|nvshmem|sgl|tokenspeed|deep).*|anthropic|av|build"
    r"|compressed-tensors|datasets|decord\d*|einops|gguf|ipython|llguidance|mistral-common|modelscope|ninja|numba"
    r"|openai-harmony|outlines|prometheus-client|protobuf|py-spy|scipy|sentencepiece|soundfile|tilelang|timm"
    r"|tml-renderers|watchfiles"
)
PROMPT_PACKAGES = ("sglang", "transformers", "tokenizers", "jinja2", "pydantic", "openai")

QUIET_AND_LOCAL = {
    **QUIET,
    # Without it, SGLang finds its address by connecting outward.
    "SGLANG_HOST_IP": "127.0.0.1",
    # SGLang calls itself over HTTP while it starts.
    "no_proxy": "127.0.0.1,localhost",
}
WITHOUT_GPU = {
    **QUIET_AND_LOCAL,
    **OFFLINE,
    "CUDA_VISIBLE_DEVICES": "",
    # Otherwise importing xgrammar tries to compile an extension for torch.
    "TVM_FFI_DISABLE_TORCH_C_DLPACK": "1",
}
WEIGHTLESS_ENV = {**WITHOUT_GPU, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class FrontEndNeeds(Needs):
    name = "sglang"
    never = ("torch", "torchvision", "torchaudio")

    def locks(self, release: str) -> Sequence[Path]:
        return [LOCKS / f"sglang-{release}.txt"]

    def leaves_out(self, name: str) -> bool:
        return bool(_LEFT_OUT.fullmatch(name))

    def wanted(self, declared: Declared, release: str) -> Wanted:
        whole = [*_ALWAYS.split(), *(name for name in _WHERE_DECLARED if name in declared)]
        return Wanted([as_declared(name, declared) for name in _ALONE], [as_declared(name, declared) for name in whole])
