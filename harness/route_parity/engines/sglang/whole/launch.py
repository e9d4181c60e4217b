"""The command line and the environment variables of one whole server."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from packaging.version import Version

from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.flags import without_flags
from route_parity.engines.sglang.places import GUEST
from route_parity.engines.sglang.whole import tiny
from route_parity.models.family import Family
from route_parity.runner.settings import Settings
from route_parity.system.process import LOOPBACK

Weights = Literal["real", "dummy", "tiny"]

# Requests come one at a time and are short. With no prefix cache, an answer does not depend on earlier ones.
_ALWAYS = (
    "--max-running-requests 4 --disable-radix-cache --disable-hybrid-swa-memory --skip-server-warmup --sleep-on-idle"
)
_NEEDS_PREFIX_CACHE = re.compile("--(enable-hierarchical-cache|enable-lmcache|hicache-.*)")
_ON_CPU = "--device cpu --sampling-backend pytorch --disable-overlap-schedule --mem-fraction-static 0.5 --dtype float32"
_LOOPBACK_ONLY = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}


@dataclass(frozen=True)
class Launch:
    settings: Settings
    family: Family
    release: str
    weights: Weights
    rust: bool
    scratch: Path

    @property
    def on_cpu(self) -> bool:
        return self.settings.engine == "cpu"

    @property
    def prompts(self) -> Path:
        """Where the scheduler writes the ids that it receives."""
        return self.scratch / "prompts.jsonl"

    def command(self, python: Path, port: int) -> list[str]:
        """The family's and the user's flags come after the defaults, and so win."""
        program = [str(GUEST / "as_sent.py")] if self.settings.fix else ["-m", "sglang.launch_server"]
        own = without_flags(_NEEDS_PREFIX_CACHE, self.family.launch_flags(self.scratch))
        return [str(python), "-P", *program, *self._defaults(), *own, "--host", LOOPBACK, "--port", str(port)]

    def _defaults(self) -> list[str]:
        # A small cache leaves room on the GPU for the other route's server. Longer prompts take a CPU minutes.
        tokens = 8192 if self.on_cpu and self.weights != "tiny" else 65536
        flags = [_ALWAYS, f"--max-total-tokens {tokens}"]
        # Capturing graphs takes longer than all the requests do.
        if Version(self.release) < Version("0.5.14"):
            flags.append("--disable-cuda-graph --disable-piecewise-cuda-graph")
        else:
            flags.append("--disable-decode-cuda-graph --disable-prefill-cuda-graph")
        if self.on_cpu:
            flags.append(_ON_CPU)
        if self.weights == "tiny":
            # It has no attention, so any backend will do that every architecture's checks accept.
            flags.append(f"--attention-backend {'intel_amx' if self.on_cpu else 'triton'}")
        elif self.on_cpu:
            flags.append("--attention-backend torch_native")
        if self.weights != "real":
            flags.append("--load-format dummy")
        if self.settings.tp:
            flags.append(f"--tp-size {self.settings.tp}")
        return [*" ".join(flags).split(), *self._template_for_rust()]

    def _template_for_rust(self) -> list[str]:
        """At first the Rust front end looked for a template only in `tokenizer_config.json`."""
        template = self.family.folder / "chat_template.jinja"
        needed = self.rust and Version(self.release) < Version("0.5.23") and template.exists()
        return ["--chat-template", str(template)] if needed else []

    def variables(self, python: Path) -> dict[str, str]:
        variables = frontend.QUIET_AND_LOCAL | _LOOPBACK_ONLY
        variables |= {
            # Kernels are compiled on first use, with the environment's own ninja.
            "PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()]),
            "PYTHONPATH": os.pathsep.join(str(GUEST / name) for name in ["whole", *["cpu"] * self.on_cpu, "."]),
            "ROUTE_PARITY_PROMPTS": str(self.prompts),
            # Otherwise torch's rendezvous listens on every interface.
            "SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE": f"file://{self.scratch}/rendezvous",
            "SGLANG_RUST_SERVER": str(int(self.rust)),
        }
        if self.weights == "tiny":
            variables["SGLANG_EXTERNAL_MODEL_PACKAGE"] = "tiny_model"
            variables["ROUTE_PARITY_ARCHITECTURE"] = tiny.architecture(self.family)
        if self.on_cpu:
            variables |= {
                "CUDA_VISIBLE_DEVICES": "",
                "HF_HUB_OFFLINE": "1",
                # OpenBLAS's threads spin while they wait: on a busy machine, each token then takes seconds.
                "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1"),
                "SGLANG_USE_CPU_ENGINE": "0",
                "TORCHDYNAMO_DISABLE": "1",
                "TVM_FFI_DISABLE_TORCH_C_DLPACK": "1",
            }
            if Version(self.release) < Version("0.5.20"):
                variables["ROUTE_PARITY_MASK_ON_CPU"] = "1"
        elif self.settings.gpus:
            # CUDA then numbers them as nvidia-smi does.
            variables |= {"CUDA_VISIBLE_DEVICES": self.settings.gpus, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
        return variables
