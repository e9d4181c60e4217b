"""The command line and the environment variables of one whole server."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from route_parity.core.errors import EngineError
from route_parity.engines.base.engine import WholeServerOptions
from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.capabilities import older
from route_parity.engines.sglang.flags import without_flags
from route_parity.engines.sglang.launcher import model_flags
from route_parity.engines.sglang.project import GUEST
from route_parity.engines.sglang.whole import tiny
from route_parity.engines.sglang.whole.ranks import ranks_of
from route_parity.installs.install import Install
from route_parity.models.family import Family
from route_parity.system.process import LOOPBACK
from route_parity.system.tether import SHARED_MEMORY_CLAIMS

Weights = Literal["real", "dummy", "tiny"]

_IN_FLIGHT = 4
_ALWAYS = (
    # With no prefix cache, an answer does not depend on earlier ones.
    "--disable-radix-cache --disable-hybrid-swa-memory --skip-server-warmup --sleep-on-idle",
    # flashinfer compiles its sampler at the first request that is not greedy, for longer than a reply may take.
    "--sampling-backend pytorch",
)
_NEEDS_PREFIX_CACHE = "enable-hierarchical-cache|enable-lmcache|hicache-.*"
# Each of our servers has GPUs and ports of its own, on this one machine.
_PLACES_THE_SERVER = "base-gpu-id|gpu-id-step|nccl-port|nccl-init-addr|dist-init-addr|nnodes|node-rank"
_DROPPED = re.compile(f"--({_NEEDS_PREFIX_CACHE}|{_PLACES_THE_SERVER})")
_ON_CPU = "--device cpu --disable-overlap-schedule --dtype float32"
# Some releases refuse triton for these, whose first layer may have no attention.
_NOT_WITH_TRITON = ("NemotronH", "Lfm2")
# Each of these pools is otherwise as large as the machine, in each process of each server.
_THREAD_POOLS = ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "TORCHINDUCTOR_COMPILE_THREADS")
_LOOPBACK_ONLY = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}


@dataclass(frozen=True)
class Launch:
    options: WholeServerOptions
    install: Install
    family: Family
    flags: tuple[str, ...]
    """The family's and the user's."""
    weights: Weights
    scratch: Path
    rust: bool = False
    as_sent: bool = False
    gpus: tuple[str, ...] = ()
    """Its own, among those of the run."""

    def __post_init__(self) -> None:
        # A build that does not know the variable would serve with Python, and pass for Rust.
        if self.rust and not self._source_has("srt/environ.py", "SGLANG_RUST_SERVER"):
            raise EngineError(f"{self.install.build.title} has no Rust front end")

    @property
    def name(self) -> str:
        front_end = " with the Rust front end" if self.rust else ""
        return f"{self.install.build.title}{front_end} for {self.family.name}"

    @property
    def on_cpu(self) -> bool:
        return self.options.device == "cpu"

    @property
    def lanes(self) -> int:
        """A full-size model takes one request at a time: what it generates could depend on the rest of a batch."""
        return _IN_FLIGHT if self.weights == "tiny" else 1

    def _source_has(self, file: str, text: str) -> bool:
        """A fork's version says little about its code."""
        path = self.install.packages[0] / file
        return path.is_file() and text.encode() in path.read_bytes()

    @property
    def prompts(self) -> Path:
        """Where the scheduler writes the ids that it receives."""
        return self.scratch / "prompts.jsonl"

    def command(self, port: int) -> list[str]:
        """The family's and the user's flags come after the defaults, and so win."""
        program = [str(GUEST / "as_sent.py")] if self.as_sent else ["-m", "sglang.launch_server"]
        own = [*without_flags(_DROPPED, self.flags), *model_flags(self.family, self.scratch)]
        return [str(self.install.python), *program, *self._defaults(), *own, "--host", LOOPBACK, "--port", str(port)]

    def _defaults(self) -> list[str]:
        # A small cache leaves room on the GPU for the other route's server. Longer prompts take a CPU minutes.
        tokens = 8192 if self.on_cpu and self.weights != "tiny" else 65536
        # SGLang divides them among the data-parallel ranks.
        requests = _IN_FLIGHT * ranks_of(self.flags, self.options.tp).data_parallel
        flags = [*_ALWAYS, f"--max-total-tokens {tokens} --max-running-requests {requests}"]
        # Capturing graphs takes longer than all the requests do.
        if self._source_has("srt/server_args.py", '"--disable-piecewise-cuda-graph"'):
            flags.append("--disable-cuda-graph --disable-piecewise-cuda-graph")
        else:
            flags.append("--disable-decode-cuda-graph --disable-prefill-cuda-graph")
        if self.on_cpu:
            flags.append(_ON_CPU)
        if self.weights == "tiny":
            # SGLang counts the memory that other servers take while it loads as its own. The cache is capped anyway.
            flags.append(f"--mem-fraction-static 0.95 --attention-backend {self._tiny_attention()}")
        elif self.on_cpu:
            flags.append("--mem-fraction-static 0.5 --attention-backend torch_native")
        if self.weights != "real":
            flags.append("--load-format dummy")
        if self.options.tp:
            flags.append(f"--tp-size {self.options.tp}")
        return [*" ".join(flags).split(), *self._template_for_rust()]

    def _tiny_attention(self) -> str:
        """It has no attention, so any backend will do that the checks for its architecture accept."""
        if self.on_cpu:
            return "intel_amx"
        return "torch_native" if tiny.architecture(self.family).startswith(_NOT_WITH_TRITON) else "triton"

    def _template_for_rust(self) -> list[str]:
        """At first the Rust front end looked for a template only in `tokenizer_config.json`."""
        template = self.family.folder / "chat_template.jinja"
        needed = self.rust and older(self.install.build.version, "0.5.23") and template.exists()
        return ["--chat-template", str(template)] if needed else []

    def variables(self) -> dict[str, str]:
        guests = [GUEST / "whole", GUEST / "cpu", GUEST] if self.on_cpu else [GUEST / "whole", GUEST]
        variables = frontend.QUIET_AND_LOCAL | _LOOPBACK_ONLY | self.install.variables(*guests)
        variables |= {
            # Kernels are compiled on first use, with the environment's own ninja.
            "PATH": os.pathsep.join([str(self.install.python.parent), *os.get_exec_path()]),
            # Nothing is imported from the model's folder, which the server runs beside.
            "PYTHONSAFEPATH": "1",
            "ROUTE_PARITY_PROMPTS": str(self.prompts),
            "ROUTE_PARITY_SHARED_MEMORY": str(self.scratch / SHARED_MEMORY_CLAIMS),
            # Otherwise torch's rendezvous listens on every interface.
            "SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE": f"file://{self.scratch}/rendezvous",
            "SGLANG_RUST_SERVER": str(int(self.rust)),
        }
        if self.weights == "tiny":
            variables["SGLANG_EXTERNAL_MODEL_PACKAGE"] = "tiny_model"
            variables["ROUTE_PARITY_ARCHITECTURE"] = tiny.architecture(self.family)
            # Servers that share GPUs leave them unevenly full, which SGLang would refuse under --tp.
            variables["SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK"] = "0"
            variables |= {name: os.environ.get(name, "1") for name in _THREAD_POOLS}
        if self.on_cpu:
            variables |= frontend.WITHOUT_GPU | {
                # OpenBLAS's threads spin while they wait: on a busy machine, each token then takes seconds.
                "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1"),
                "SGLANG_USE_CPU_ENGINE": "0",
                "TORCHDYNAMO_DISABLE": "1",
            }
            if older(self.install.build.version, "0.5.20"):
                variables["ROUTE_PARITY_MASK_ON_CPU"] = "1"
        else:
            variables["CUDA_VISIBLE_DEVICES"] = ",".join(self.gpus)
            if self.options.gpus or "CUDA_VISIBLE_DEVICES" not in os.environ:
                # The indexes are nvidia-smi's, and CUDA then numbers the GPUs as it does.
                variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
        return variables
