"""`link` and `dedupe`, behind the signatures of `_steps`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _native
from ._calls import as_json, given
from ._frames import NativeTable, Sources, with_whole_ids
from ._progress import Progress, showing
from .matches import Deduplicated, Linked
from .tables import Path

TABLE_OPTIONS = ("labels", "questions", "audit", "review", "changes", "what_changed")


class Matching(NamedTuple):
    """The options of a call, as the extension module reads them."""

    written: str
    tables: dict[str, NativeTable]
    model_file: Path | None
    model: str | None
    save_model: Path | None
    workspace: str | None
    part: _native.Part | None


def _matching(options: dict[str, Any], sources: Sources) -> Matching:
    options = given(options)
    named = options.get("id")
    ids = sources.columns(named.values() if isinstance(named, Mapping) else [named])
    given_tables = {name: with_whole_ids(options.pop(name), ids) for name in TABLE_OPTIONS if name in options}
    tables = {name: sources.add(table, name).native for name, table in given_tables.items()}
    model = options.pop("model", None)
    save_model = options.pop("save_model", None)
    part = options.pop("part", None)
    is_a_file = isinstance(model, str | os.PathLike)
    return Matching(
        written=as_json(options),
        tables=tables,
        model_file=os.path.expanduser(model) if is_a_file else None,
        model=None if is_a_file or model is None else as_json(model),
        save_model=save_model and os.path.expanduser(save_model),
        workspace=sources.workspace,
        part=part,
    )


def link(left: Any, right: Any, options: dict[str, Any], workspace: Path | None, progress: Progress) -> Linked[Any]:
    sources = Sources(workspace)
    own = sources.add(left, "left")
    other = sources.add(right, "right")
    matching = _matching(options, sources)
    with showing(progress, "link") as show:
        match = _native.Match.link(own.native, other.native, matching, show)
    return Linked(match, sources, [own], [other], options["prefix"] or "")


def dedupe(rows: Any, options: dict[str, Any], workspace: Path | None, progress: Progress) -> Deduplicated[Any]:
    sources = Sources(workspace)
    tables = rows if isinstance(rows, Mapping) else {"rows": rows}
    own = {str(name): sources.add(table, str(name)) for name, table in tables.items()}
    matching = _matching(options, sources)
    with showing(progress, "dedupe") as show:
        match = _native.Match.dedupe([(name, source.native) for name, source in own.items()], matching, show)
    return Deduplicated(match, sources, list(own.values()), list(own.values()), options["prefix"] or "")
