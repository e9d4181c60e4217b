"""A fork of SGLang 1.0.1, laid out as its repository is."""

import json
import os
import shutil
import subprocess
import zipfile
from importlib.metadata import PathDistribution

from internals import front_end

CHAT = "python/sglang/srt/entrypoints/openai/serving_chat.py"
SORTS_TOOL_KEYS = """

_unsorted = OpenAIServingChat._apply_jinja_template


def _with_sorted_keys(self, request, tools, is_multimodal):
    return _unsorted(self, request, json.loads(json.dumps(tools, sort_keys=True)), is_multimodal)


OpenAIServingChat._apply_jinja_template = _with_sorted_keys
"""
_IDENTITY = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def git(repository, *arguments):
    env = os.environ | _IDENTITY | {"GIT_CONFIG_GLOBAL": os.devnull}
    # Otherwise a large commit leaves git packing in the background.
    quiet = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"]
    return subprocess.check_output(["git", "-C", repository, *quiet, *arguments], env=env, text=True).strip()


def commit(repository, subject, files):
    """Append to each of these files, and commit. Gives the commit's hash."""
    for name, text in files.items():
        append(repository / name, text)
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--allow-empty", "-m", subject)
    return git(repository, "rev-parse", "HEAD")


def append(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as out:
        out.write(text)


def _metadata():
    return next(front_end("1.0.1").packages[0].parent.glob("sglang-*.dist-info"))


def new_fork(repository):
    """As in a real checkout, nothing is compiled, and only a tag gives the version."""
    made_by_a_build = shutil.ignore_patterns("__pycache__", "*.so", "_version.py")
    shutil.copytree(front_end("1.0.1").packages[0], repository / "python/sglang", ignore=made_by_a_build)
    dependencies = [each for each in PathDistribution(_metadata()).requires if "extra ==" not in each]
    project = f'[project]\nname = "sglang"\ndynamic = ["version"]\ndependencies = {json.dumps(dependencies)}\n'
    git(repository, "init", "--quiet", "--initial-branch", "main")
    commit(repository, "Copy the release", {"python/pyproject.toml": project})
    git(repository, "tag", "v1.0.1")
    return repository


def new_wheel(repository, folder, version):
    wheel, info = folder / f"sglang-{version}-py3-none-any.whl", f"sglang-{version}.dist-info"
    metadata = (_metadata() / "METADATA").read_text().replace("\nVersion: 1.0.1\n", f"\nVersion: {version}\n")
    with zipfile.ZipFile(wheel, "w") as archive:
        for file in (repository / "python/sglang").rglob("*"):
            if file.is_file():
                archive.write(file, file.relative_to(repository / "python"))
        archive.writestr(f"{info}/METADATA", metadata)
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return wheel
