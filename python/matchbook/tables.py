"""The tables that are not another library's frames."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _native
from ._calls import as_json

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    class _HasColumns(Protocol):
        @property
        def columns(self) -> Any: ...

    class _GivesArrow(Protocol):
        def __arrow_c_stream__(self) -> object: ...

    # The kind of table that came in. It is unknown for a path.
    FrameT = TypeVar("FrameT", bound=_HasColumns | _GivesArrow | Sequence[Mapping[str, Any]], default=Any)
else:
    from typing import TypeVar

    FrameT = TypeVar("FrameT")

Path: TypeAlias = str | os.PathLike[str]

ROWS_SHOWN = 10


class File:
    """A file, and how to read or write it: `File("clients.csv", sep=";", encoding="windows-1252")`.

    The options are those of a dataset. A plain path will do where none is needed.
    """

    def __init__(self, path: Path, **options: Any) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self.options = options

    def __repr__(self) -> str:
        return f"File({', '.join([repr(self.path), *(f'{key}={value!r}' for key, value in self.options.items())])})"

    def read(self) -> Table:
        """All its rows. Those of a text file are text."""
        return Table(_native.read(self._native, None, None))

    @property
    def _native(self) -> tuple[str, str]:
        return self.path, as_json(self.options)


class Dataset:
    """A dataset of a workspace, as `Workspace.dataset` gives it. A call that takes one runs in that workspace."""

    def __init__(self, workspace: Path, name: str) -> None:
        self.workspace = os.path.abspath(workspace)
        self.name = name

    def __repr__(self) -> str:
        return f"Dataset({self.workspace!r}, {self.name!r})"


Location: TypeAlias = str | os.PathLike[str] | File | Dataset


class Table:
    """Rows that came from a file. It needs no other library, and any that knows Arrow can read it."""

    def __init__(self, rows: _native.Frame) -> None:
        self._rows = rows

    @property
    def columns(self) -> list[str]:
        return self._rows.columns

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, column: str) -> list[Any]:
        """The cells of one column."""
        if column not in self.columns:
            raise KeyError(column)
        return self._rows.cells(column)

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dict for each row."""
        columns = self.columns
        return [dict(zip(columns, row, strict=True)) for row in zip(*map(self._rows.cells, columns), strict=True)]

    def to_pandas(self) -> Any:
        from ._pandas import new_frame

        return new_frame(self._rows, {})

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self)

    def to_arrow(self) -> Any:
        import pyarrow

        return pyarrow.table(self)

    def write(self, file: Path | File) -> None:
        """Replaces a file in one step. Its ending picks the format."""
        _native.write(self._rows, (file if isinstance(file, File) else File(file))._native, None, None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return _native.render(self._rows.page(ROWS_SHOWN), "text").rstrip()

    def _repr_html_(self) -> str:
        return _native.render(self._rows.page(ROWS_SHOWN), "fragment")
