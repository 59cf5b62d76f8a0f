"""A workspace's recipes and datasets."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._frames import Sources
from ._progress import Progress, showing
from .errors import Diagnostic
from .results import Run, Transformed
from .tables import Dataset, Path, Table
from .workbench import Workbench


def _texts(variables: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in variables.items()}


class Workspace:
    """A folder whose YAML files declare datasets and recipes. They are read again at each call.

    Keyword arguments give the value of each `${NAME}`, for that call alone: `run("monthly", month="2027-01")`.
    """

    def __init__(self, folder: Path = ".") -> None:
        self._native = _native.Workspace(os.path.expanduser(folder))

    def __fspath__(self) -> str:
        return os.fspath(self._native.folder)

    def __repr__(self) -> str:
        return f"Workspace({os.fspath(self)!r})"

    def check(self, /, **variables: object) -> list[Diagnostic]:
        """Plans every recipe, and gives the mistakes and the warnings. It writes nothing."""
        return [Diagnostic(**diagnostic) for diagnostic in json.loads(self._native.check(_texts(variables)))]

    def run(
        self,
        recipe: str,
        variables: Mapping[str, object] | None = None,
        /,
        *,
        phase: str | None = None,
        shard: tuple[int, int] | None = None,
        progress: Progress = None,
        **more_variables: object,
    ) -> Run:
        """Runs a recipe. One that fails leaves its outputs as they were.

        Args:
            variables: For those whose names are taken here, such as `phase`.
            phase: Runs only this phase, from the checkpoint before it.
            shard: `(1, 4)` stages the first of four shares of the rows, for `commit_shards`.
            progress: Whether to draw a bar, or a function to call with the share of the input read and the rows.

        Raises:
            RejectedError: If the rows fail a check.
        """
        values = _texts({**(variables or {}), **more_variables})
        with showing(progress, recipe) as show:
            outcome = self._native.run(recipe, values, phase, shard, show)
        return Run(outcome)._unless_rejected()

    def commit_shards(self, recipe: str, count: int, /, **variables: object) -> None:
        """Publishes the shares that `count` shards have staged."""
        self._native.commit_shards(recipe, count, _texts(variables))

    def test(self, recipe: str, rows: int | None = None, /, **variables: object) -> Transformed[Table]:
        """Tries a recipe on its first rows, and writes nothing."""
        return Transformed(self._native.test(recipe, rows, _texts(variables)), Table)

    def runs(self, count: int = 20) -> list[dict[str, Any]]:
        """The reports of the latest runs, newest first."""
        return list(json.loads(self._native.runs(count)))

    def dataset(self, name: str) -> Dataset:
        """A dataset, to give to any call that takes a table."""
        return Dataset(self, name)

    def read(self, dataset: str, *, progress: Progress = None) -> Table:
        """All the rows of a dataset."""
        with showing(progress, dataset) as show:
            return Table(_native.read(dataset, self, show))

    def write(self, dataset: str, rows: Any, *, progress: Progress = None) -> None:
        """Replaces the rows of a dataset, in one step."""
        table = Sources(self).add(rows, "rows").native
        with showing(progress, dataset) as show:
            _native.write(table, dataset, self, show)

    def serve(self, *, port: int = 0, browser: bool = True) -> Workbench:
        """Serves the workbench to this machine, and comes back at once. For a team, use `matchbook serve`."""
        return Workbench(os.fspath(self), port=port, browser=browser)
