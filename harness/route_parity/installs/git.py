"""Reading a git repository, without changing it."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import Progress
from route_parity.system.cache import cached_folder

# A git hook sets them, and they would point every command at the hook's repository.
_NOT_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
REVISION_URL = re.compile(r"git\+(?P<repository>file://[^@]+|\w+://[^/]+/[^@]+)(?:@(?P<revision>.*))?")
"""As pip writes one. A revision may hold a slash, and a host may follow `git@`."""
_WHOLE_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class GitError(EngineError):
    pass


def _git(folder: Path, *arguments: str | Path, env: Mapping[str, str] = {}) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    # Without optional locks, `git status` does not rewrite the index.
    variables = {**inherited, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **env}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    if done.returncode:
        raise GitError(" ".join(done.stderr.split()))
    return done.stdout.strip()


def top_of(folder: Path) -> Path:
    """Of the repository that this folder is in. A bare repository is its own top."""
    if _git(folder, "rev-parse", "--is-inside-work-tree") == "true":
        return Path(_git(folder, "rev-parse", "--show-toplevel"))
    return Path(_git(folder, "rev-parse", "--absolute-git-dir"))


def commit_of(repository: Path, revision: str) -> str | None:
    try:
        return _git(repository, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    except GitError as error:
        if str(error):
            raise
        return None


def tracks(file: Path) -> bool:
    return bool(_git(file.parent, "ls-files", "--", file.name))


def has_changes(packages: Sequence[Path]) -> bool:
    """To any file that git tracks, or by a new file in one of these folders that it is not told to ignore."""
    status = ("--literal-pathspecs", "status", "--porcelain")
    edited = _git(packages[0], *status, "--untracked-files=no")
    return bool(edited or _git(packages[0], *status, "--untracked-files=normal", "--", *packages))


def submodules(repository: Path, commit: str, folder: Path) -> list[str]:
    entries = _git(repository, "ls-tree", "-r", "--full-tree", commit, "--", folder).splitlines()
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]


def subject(repository: Path, commit: str) -> str:
    return _git(repository, "show", "--no-patch", "--no-show-signature", "--format=%s", commit)


def described(repository: Path, commit: str) -> str | None:
    """The version of the last release tag, with `+N` for the commits since."""
    try:
        description = _git(repository, "describe", "--tags", "--long", "--match", "v[0-9]*", commit)
    except GitError:
        return None
    tag, distance, _ = description.removeprefix("v").rsplit("-", 2)
    return tag if distance == "0" else f"{tag}+{distance}"


def commits_after(repository: Path, old: str, new: str) -> list[str] | None:
    """From `old`'s child to `new`, by first parents where there is a choice. None if `new` does not come from `old`."""
    listed = _git(repository, "rev-list", "--ancestry-path", "--parents", f"{old}..{new}")
    parents = {line.split()[0]: line.split()[1:] for line in listed.splitlines()}
    if not parents and old != new:
        return None
    chain, commit = [], new
    while commit != old:
        chain.append(commit)
        commit = next(each for each in parents[commit] if each in parents or each == old)
    return chain[::-1]


def mirror(url: str, revision: str, progress: Progress) -> Path:
    """A local copy of a remote repository that has this revision as it is now."""

    def create(folder: Path) -> None:
        _git(folder, "init", "--bare", "--quiet")

    folder = cached_folder("repositories", re.sub(r"[^\w.-]", "-", Path(url).stem), url, create)
    is_hash = _WHOLE_HASH.fullmatch(revision)
    if is_hash and commit_of(folder, revision):
        return folder
    wanted = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/default"]
    if is_hash:
        wanted.append(revision)
    elif revision.startswith("refs/pull/"):
        wanted.append(f"+{revision}:{revision}")
    try:
        with progress.step(f"Fetching {url}"):
            _git(folder, "fetch", "--quiet", "--prune", "--update-head-ok", "--", url, *wanted)
        _git(folder, "symbolic-ref", "HEAD", "refs/default")
    except GitError as error:
        raise ParityError(f"cannot fetch {url}: {error}") from None
    return folder


def export(repository: Path, commit: str, folder: Path) -> None:
    """Write a commit's files into a folder. `git archive` would leave out those that are marked `export-ignore`."""
    with tempfile.TemporaryDirectory() as scratch:
        own_index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git_folder = _git(repository, "rev-parse", "--absolute-git-dir")
        options = ("--git-dir", git_folder, "--work-tree", folder, "-c", "core.sparseCheckout=false")
        _git(folder, *options, "read-tree", commit, env=own_index)
        _git(folder, *options, "checkout-index", "--all", env=own_index)
