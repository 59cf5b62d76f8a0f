"""`transform`."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._calls import as_json
from ._frames import Sources, lineage_of
from ._progress import Progress, showing
from .results import Transformed
from .tables import FrameT, Location, Path

# Why steps remove the rows that they make one. Such a row has no label of its own in an index.
AGGREGATIONS = {"merged", "merged into their group", "pivoted"}


def transform(
    rows: FrameT | Location,
    steps: str | Sequence[Mapping[str, Any] | str] | os.PathLike[str],
    *,
    datasets: Mapping[str, Any] | None = None,
    outputs: Sequence[str] = (),
    on_error: Literal["fail", "drop_row", "blank"] | None = None,
    workspace: Path | None = None,
    progress: Progress = None,
) -> Transformed[FrameT]:
    """Applies any steps to a table.

        transform(people, [{"eval": [{"key": "normalize(name)"}]}]).rows

    Args:
        rows: A frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or a path.
        steps: What a recipe has under `steps`: as YAML text, as lists and dicts, or as the `pathlib.Path` of a file.
        datasets: The other tables that the steps read, by name.
        outputs: The names of the tables that the steps write, such as a quarantine. They come back in `outputs`.
        on_error: What becomes of a row on which a step fails. By default, the call fails.
        workspace: A workspace whose datasets, recipes and models the steps can name.
        progress: Whether to draw a bar, or a function to call with the share of the input read and the rows.

    Raises:
        RejectedError: If the rows fail a check.
    """
    if isinstance(steps, os.PathLike):
        with open(steps, encoding="utf-8") as file:
            steps = file.read()
    sources = Sources(workspace)
    own = sources.add(rows, "rows")
    others = {name: sources.add(table, name) for name, table in (datasets or {}).items()}
    text = steps if isinstance(steps, str) else as_json(steps)
    tables = [(name, source.native) for name, source in others.items()]
    options = as_json({"outputs": outputs, "on_error": on_error})
    with showing(progress, "transform") as show:
        outcome = _native.transform(own.native, text, tables, options, sources.workspace, show)
    joined = list(others.values())
    lineage = lineage_of(joined, "hit_") | lineage_of(joined) | lineage_of([own])
    steps_done = json.loads(outcome.described)["report"]["steps"]
    is_aggregated = any(AGGREGATIONS & step["removed"].keys() for step in steps_done)
    return Transformed(outcome, lambda rows: sources.like(rows, lineage, [] if is_aggregated else [own]))
