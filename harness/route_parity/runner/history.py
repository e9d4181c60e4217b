"""The builds that `bisect` searches, oldest first: published releases, or the commits between two revisions."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from route_parity.core.errors import ParityError
from route_parity.core.labels import release_order
from route_parity.core.progress import Progress
from route_parity.core.report import BuildKind
from route_parity.installs import git, index, sources
from route_parity.installs.builds import release_of
from route_parity.installs.resolve import repository_and_commit
from route_parity.runner.matrix import OwnServer
from route_parity.runner.options import BuildChoice


@dataclass(frozen=True, eq=False)
class Step:
    label: str
    server: Callable[[], OwnServer]
    """Called only for a step that is tried."""
    at_hand: bool = False
    """It is probably installed already, so it is tried first."""
    describe: Callable[[], str] | None = None

    @property
    def title(self) -> str:
        return self.describe() if self.describe else self.label


def _releases(named: Sequence[OwnServer], bounded: bool, progress: Progress) -> list[Step]:
    """One named release is a lower bound, and two are a range."""
    first, project = named[0], named[0].build.project
    bounds = sorted(release_order(each.build.label) for each in named)
    versions = index.published(project, progress)
    if bounded:
        versions = [each for each in versions if release_order(each) >= bounds[0]]
    if bounded and len(bounds) > 1:
        versions = [each for each in versions if release_order(each) <= bounds[-1]]
    return [
        Step(each, partial(replace, first, build=release_of(project, each)), at_hand=each in project.locked)
        for each in versions
    ]


def _commit_step(like: OwnServer, repository: Path, commit: str, scratch: Path) -> Step:
    label = commit[:10]

    def server() -> OwnServer:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        return replace(like, build=sources.at_commit(like.build.project, label, repository, commit, folder))

    return Step(label, server, describe=lambda: f"{commit} ({git.subject(repository, commit)})")


def _commits(
    choices: Sequence[BuildChoice], named: Sequence[OwnServer], scratch: Path, progress: Progress
) -> list[Step]:
    (repository, old), (other, new) = (repository_and_commit(each.name, progress) for each in choices)
    if repository != other:
        raise ParityError("bisect searches one repository: give two revisions of the same one")
    later = git.commits_after(repository, old, new)
    if later is None:
        old, later = new, git.commits_after(repository, new, old)
    if later is None:
        raise ParityError(
            f"neither of {choices[0].name.label} and {choices[1].name.label} comes from the other: "
            "search from the commit that `git merge-base` gives for them"
        )
    commits = [old, *later]
    steps = [_commit_step(named[0], repository, commit, scratch) for commit in commits]
    for server in named:
        if server.build.kind is BuildKind.CHECKOUT and server.build.dirty:
            edits = Step(server.build.label, partial(replace, server), describe=lambda: "the uncommitted edits")
            if server.build.commit != commits[-1]:
                raise ParityError(f"{server.build.label} has uncommitted edits, so it cannot be the older end")
            steps.append(edits)
    return steps


def history(
    choices: Sequence[BuildChoice], named: Sequence[OwnServer], scratch: Path, progress: Progress
) -> list[Step]:
    """`choices` are those of `--release`, and `named` their servers, or the default ones. Commits go in `scratch`."""
    kinds = {choice.name.kind for choice in choices}
    if kinds <= {BuildKind.RELEASE}:
        return _releases(named, bool(choices), progress)
    if len(choices) == 2 and BuildKind.GIT in kinds and kinds <= {BuildKind.GIT, BuildKind.CHECKOUT}:
        return _commits(choices, named, scratch, progress)
    if len(choices) < 2:
        raise ParityError("bisect needs both ends: give --release twice, each as git+URL@REVISION")
    # Nothing is known of what lies between them, so they are taken as they were given.
    return [Step(server.build.label, partial(replace, server)) for server in dict.fromkeys(named)]
