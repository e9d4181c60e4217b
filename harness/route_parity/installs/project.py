"""What an engine says of its own code, so that any build of it can be found."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Project:
    title: str
    distribution: str
    """Its name on the package index."""
    package: str
    """The name that Python imports."""
    layouts: tuple[str, ...]
    """The folders of a checkout that may hold a package, the deepest first. `{package}` stands for its name."""
    oldest: str
    locked: tuple[str, ...]
    """The releases whose every package is pinned, oldest first."""
    companions: tuple[str, ...] = ()
    """Other packages of the same repository, which a checkout also runs in place."""

    def package_in(self, folder: Path, package: str | None = None) -> Path | None:
        """The package's own folder, in a repository or in any folder on the way down to it."""
        name = package or self.package
        candidates = [folder / layout.format(package=name) / name for layout in self.layouts]
        if folder.name == name:
            candidates.append(folder)
        return next((each for each in candidates if (each / "__init__.py").is_file()), None)

    def root_of(self, package: Path) -> Path:
        """The top of the checkout that holds this package."""
        for layout in self.layouts:
            steps = Path(layout.format(package=self.package)).parts
            if steps and package.parent.parts[-len(steps) :] == steps:
                return package.parents[len(steps)]
        return package.parent
