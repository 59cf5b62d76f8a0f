"""`scrub`, `validate` and `profile`, behind the signatures of `_steps`."""

from __future__ import annotations

from typing import Any

from . import _native
from ._calls import Document, as_document, as_json, given
from ._frames import Sources, lineage_of
from ._progress import Progress, showing
from .results import Profile, Scrubbed, Validated
from .tables import Path


def scrub(
    rows: Any, rules: Document, options: dict[str, Any], workspace: Path | None, progress: Progress
) -> Scrubbed[Any]:
    sources = Sources(workspace)
    own = sources.add(rows, "rows")
    references = [(name, sources.add(table, name).native) for name, table in (options.pop("references") or {}).items()]
    with showing(progress, "scrub") as show:
        outcome = _native.scrub(own.native, as_document(rules), references, as_json(options), sources.workspace, show)
    return Scrubbed(outcome, lambda rows: sources.like(rows, lineage_of([own]), [own]))


def validate(
    rows: Any, document: Document, options: dict[str, Any], workspace: Path | None, progress: Progress
) -> Validated:
    sources = Sources(workspace)
    own = sources.add(rows, "rows")
    raises = options.pop("raise_exception")
    of_columns = options.pop("options")
    documents = as_document(document), None if of_columns is None else as_document(of_columns)
    with showing(progress, "validate") as show:
        result = Validated(_native.validate(own.native, *documents, as_json(options), sources.workspace, show))
    return result._unless_rejected() if raises else result


def profile(rows: Any, options: dict[str, Any], workspace: Path | None, progress: Progress) -> Profile[Any]:
    sources = Sources(workspace)
    own = sources.add(rows, "rows")
    with showing(progress, "profile") as show:
        native = _native.Profile(own.native, as_json(given(options)), sources.workspace, show)
    return Profile(native, lambda rows: sources.like(rows, {}))
