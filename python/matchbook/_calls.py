"""What every call does: it passes its options as JSON, and warns its caller."""

from __future__ import annotations

import json
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from types import FrameType
from typing import Any, TypeAlias

from .errors import Diagnostic, MatchbookWarning

# Rules or a validation document: what its file would hold, or the file's path.
Document: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | os.PathLike[str]

PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


def as_json(options: object) -> str:
    return json.dumps(options, default=_plain, allow_nan=False, ensure_ascii=False, indent=2)


def _plain(value: Any) -> object:
    """For what JSON lacks, such as `frame.columns`, numpy's numbers, paths and dates."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "isoformat") or type(value).__name__ == "Decimal":
        return str(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes) and not hasattr(value, "columns"):
        return list(value)
    raise TypeError(f"an option cannot be a {type(value).__name__}")


def as_document(document: Document) -> str | os.PathLike[str]:
    """Its JSON, or a path that is not a `str`."""
    if not isinstance(document, str | os.PathLike):
        return as_json(document)
    import pathlib

    return pathlib.Path(document).expanduser()


def given(options: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def warn(diagnostic: Diagnostic) -> None:
    """The warning points at the line that called the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(PACKAGE_FOLDER):
        frame = frame.f_back
        level += 1
    warnings.warn(MatchbookWarning(diagnostic), stacklevel=level)
