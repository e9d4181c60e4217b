"""A dependency that is given by its address, and not by a version."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.installs import code, git
from route_parity.system.cache import sha256


def content_at(url: str, progress: Progress) -> str:
    """Changes when what is there does. A download is taken to stay the same."""
    if found := git.REVISION_URL.fullmatch(url.partition("#")[0]):
        revision = found["revision"] or "HEAD"
        return git.commit_of(git.mirror(found["repository"], revision, progress), revision) or revision
    if not url.startswith("file:"):
        return url
    path = Path(unquote(urlsplit(url).path))
    if path.is_dir():
        # Building it writes these there.
        made = re.compile(r"[^/]+/build/|.*\.egg-info/")
        return code.code_hash([{name: each for name, each in code.digests(path).items() if not made.match(name)}])
    if not path.is_file():
        raise EngineError(f"the build depends on {path}, which is not there")
    return sha256(path.read_bytes())


def _address(source: Mapping[str, Any], folder: Path) -> str | None:
    if "path" in source:
        return str((folder / source["path"]).resolve().as_uri())
    if "git" in source:
        revision = source.get("rev") or source.get("tag") or source.get("branch")
        address = f"git+{source['git']}" + (f"@{revision}" if revision else "")
    else:
        address = source.get("url", "")
    if address and "subdirectory" in source:
        address += f"#subdirectory={source['subdirectory']}"
    return address or None


def with_source(dependency: str, sources: Mapping[str, Any], folder: Path) -> str:
    """With the address that `[tool.uv.sources]` gives it, in a pyproject.toml in this folder."""
    requirement = Requirement(dependency)
    for name, given in sources.items():
        if canonicalize_name(name) != canonicalize_name(requirement.name):
            continue
        for source in given if isinstance(given, list) else [given]:
            applies = "marker" not in source or Marker(source["marker"]).evaluate()
            if applies and (address := _address(source, folder)):
                marker = f" ; {requirement.marker}" if requirement.marker else ""
                return f"{requirement.name} @ {address}{marker}"
    return dependency
