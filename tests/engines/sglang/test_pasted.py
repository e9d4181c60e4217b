import pytest

from route_parity.core.errors import ParityError
from route_parity.engines.sglang.pasted import sglang_flags
from sample_secrets import DOCKER


@pytest.mark.parametrize(
    "pasted",
    [
        [f"{DOCKER} image python3 -m sglang.launch_server --model-path /m --tp 2"],
        [f"# Don't edit.\nsudo {DOCKER} \\\n  image sglang serve org/model --tp 2 > log 2>&1 &"],
        [f"{DOCKER} image bash -lc 'pip install --pre x && python -m sglang.launch_server --tp 2 | tee -a log'"],
        [f"{DOCKER} --entrypoint /start -d image --tp 2"],
        [f"{DOCKER} image python -m sglang.launch_server", "--tp", "2"],
        ["--tp 2", "podman run -e X=SECRET image"],
        ["srun --gpus 8 --export=X=SECRET python -m sglang.launch_server --tp 2"],
        [*DOCKER.split(), "image", "python", "-m", "sglang.launch_server", "--tp", "2"],
    ],
)
def test_only_sglangs_own_flags_are_taken_from_a_command(pasted):
    assert sglang_flags(pasted) == ("--tp", "2")


@pytest.mark.parametrize("pasted", ["docker run --new-switch image --env X=SECRET", "--a=SECRET'"])
def test_a_command_that_cannot_be_read_is_not_quoted(pasted):
    with pytest.raises(ParityError, match=r"^cannot (?!.*SECRET)"):
        sglang_flags([pasted])
