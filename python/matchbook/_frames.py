"""Each kind of table: how it goes in, and how a result comes back as the same kind.

No library is imported here before the caller has given one of its frames.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _native
from .tables import Dataset, File, Path, Table

NativeTable: TypeAlias = _native.Frame | tuple[str, str] | str


class SourceColumn(NamedTuple):
    """A column of a table that the caller gave."""

    source: Source
    native: _native.Frame
    name: str
    is_text: bool


# For each column of a result, those that its cells may have come from.
Lineage: TypeAlias = Mapping[str, list[SourceColumn]]


def listed(rows: _native.Frame, lineage: Lineage) -> list[tuple[str, list[SourceColumn]]]:
    return [(name, lineage.get(name, [])) for name in rows.columns]


class Source:
    """A table that the caller gave. This class is for files and datasets, whose results are a `Table`."""

    is_frame = False

    def __init__(self, native: NativeTable, encoded: Collection[str] = ()) -> None:
        """The `encoded` columns cross as text, and are something else to the caller."""
        self.native = native
        self._encoded = encoded

    def columns(self) -> list[SourceColumn]:
        """None are known of a file."""
        if not isinstance(self.native, _native.Frame):
            return []
        texts = set(self.native.text_columns).difference(self._encoded)
        return [SourceColumn(self, self.native, name, name in texts) for name in self.native.columns]

    def like(self, rows: _native.Frame, lineage: Lineage, own: Sequence[Source]) -> Any:
        """`rows` as this kind of table. They are those of the `own` tables, if there are any."""
        return Table(rows)


class Records(Source):
    is_frame = True

    def __init__(self, records: Sequence[Mapping[Any, Any]], name: str, number: int) -> None:
        keys = dict.fromkeys(key for record in records for key in record)
        columns = [(str(key), [record.get(key) for record in records]) for key in keys]
        super().__init__(_native.Frame.from_lists(columns, len(records), name, number))

    def like(self, rows: _native.Frame, lineage: Lineage, own: Sequence[Source]) -> Any:
        return Table(rows).to_dicts()


class Polars(Source):
    is_frame = True

    def __init__(self, frame: Any, name: str, number: int) -> None:
        self._is_lazy = hasattr(frame, "collect")
        frame = frame.collect() if self._is_lazy else frame
        for column, dtype in frame.schema.items():
            # They would cross as their addresses.
            if dtype == sys.modules["polars"].Object:
                raise TypeError(f"the column `{column}` of `{name}` holds Python objects: convert it, or leave it out")
        super().__init__(_native.Frame(frame, name, number))

    def like(self, rows: _native.Frame, lineage: Lineage, own: Sequence[Source]) -> Any:
        frame = sys.modules["polars"].DataFrame(rows.to_arrow(listed(rows, lineage), "string_view"))
        return frame.lazy() if self._is_lazy else frame


class PyArrow(Source):
    is_frame = True

    def __init__(self, table: Any, name: str, number: int) -> None:
        self._type = type(table)
        super().__init__(_native.Frame(table, name, number))

    def like(self, rows: _native.Frame, lineage: Lineage, own: Sequence[Source]) -> Any:
        pyarrow = sys.modules["pyarrow"]
        reader = pyarrow.RecordBatchReader.from_stream(rows.to_arrow(listed(rows, lineage), "string"))
        if issubclass(self._type, pyarrow.RecordBatchReader):
            return reader
        return reader.read_next_batch() if issubclass(self._type, pyarrow.RecordBatch) else reader.read_all()


class DuckDB(Source):
    is_frame = True

    def __init__(self, relation: Any, name: str, number: int) -> None:
        self._relation = relation
        self.types = dict(zip(relation.columns, relation.types, strict=True))
        encoded = [column for column, own_type in self.types.items() if str(own_type) != "VARCHAR"]
        super().__init__(_native.Frame(relation, name, number), encoded)

    def like(self, rows: _native.Frame, lineage: Lineage, own: Sequence[Source]) -> Any:
        relation = self._on_the_same_connection(rows.to_arrow(listed(rows, lineage), "string"))
        # Arrow has no such types as ENUM and UUID.
        crossed = dict(zip(rows.columns, relation.types, strict=True))
        given = {name: _duckdb_type(columns) for name, columns in listed(rows, lineage)}
        changed = [name for name in rows.columns if given[name] is not None and given[name] != crossed[name]]
        casts = {name: given[name] for name in rows.picks([(name, lineage[name]) for name in changed])}
        if not casts:
            return relation
        selected = []
        for name, alias in zip(rows.columns, relation.columns, strict=True):
            column = '"{}"'.format(alias.replace('"', '""'))
            selected.append(f"cast({column} as {casts[name]}) as {column}" if name in casts else column)
        return relation.project(", ".join(selected))

    def _on_the_same_connection(self, matchbook_rows: _native.ArrowTable) -> Any:
        """So that it can be joined with the caller's other relations. DuckDB finds the rows by the argument's name."""
        duckdb = sys.modules["duckdb"]
        try:
            return self._relation.limit(0).query("matchbook_input", "from matchbook_rows")
        except duckdb.Error:
            # The connection is closed, or does not look at Python's variables.
            return duckdb.from_arrow(matchbook_rows)


def with_whole_ids(answers: Any, ids: Iterable[SourceColumn]) -> Any:
    """pandas makes floats of whole numbers beside a blank, and the id 7 would be looked for as `7.0`."""
    if not is_a(answers, "pandas", "DataFrame") or any(column.native.has_floats(column.name) for column in ids):
        return answers
    narrowed = answers.select_dtypes("floating").convert_dtypes()
    return answers.astype(narrowed.dtypes.to_dict())


def is_a(table: object, module: str, *classes: str) -> bool:
    library = sys.modules.get(module)
    return library is not None and isinstance(table, tuple(getattr(library, name) for name in classes))


def _duckdb_type(columns: list[SourceColumn]) -> Any:
    """None unless all are DuckDB's, and have one type."""
    types = [column.source.types[column.name] for column in columns if isinstance(column.source, DuckDB)]
    return types[0] if types and types.count(types[0]) == len(columns) else None


def source(table: Any, name: str, number: int = 0) -> Source:
    """`name` is for messages. Each table of one call has a `number` of its own."""
    if isinstance(table, str | os.PathLike):
        return Source(File(table)._native)
    if isinstance(table, File):
        return Source(table._native)
    if isinstance(table, Dataset):
        return Source(table.name)
    if isinstance(table, Table):
        return Source(table._rows)
    if is_a(table, "pandas", "DataFrame"):
        from ._pandas import Pandas

        return Pandas(table, name, number)
    if is_a(table, "polars", "DataFrame", "LazyFrame"):
        return Polars(table, name, number)
    if is_a(table, "pyarrow", "Table", "RecordBatch", "RecordBatchReader"):
        return PyArrow(table, name, number)
    if is_a(table, "duckdb", "DuckDBPyRelation"):
        return DuckDB(table, name, number)
    if hasattr(table, "__arrow_c_stream__"):
        return Source(_native.Frame(table, name, number))
    if isinstance(table, list | tuple) and all(isinstance(record, Mapping) for record in table):
        return Records(table, name, number)
    kinds = "a frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or a path"
    raise TypeError(f"`{name}` is a {type(table).__name__}: give {kinds}")


class Sources:
    """The tables of one call."""

    def __init__(self, workspace: Path | None) -> None:
        self.workspace = None if workspace is None else os.path.abspath(workspace)
        self._all: list[Source] = []

    def add(self, table: Any, name: str) -> Source:
        if isinstance(table, Dataset):
            if self.workspace and not os.path.samefile(self.workspace, table.workspace):
                raise ValueError("the datasets of one call are of one workspace: read the others first")
            self.workspace = table.workspace
        self._all.append(source(table, name, len(self._all)))
        return self._all[-1]

    def columns(self, names: Collection[object]) -> list[SourceColumn]:
        return [column for source in self._all for column in source.columns() if column.name in names]

    def like(self, rows: _native.Frame, lineage: Lineage, own: Sequence[Source] = ()) -> Any:
        """`rows` as the first kind of frame that the call was given."""
        kind = next((source for source in self._all if source.is_frame), self._all[0])
        return kind.like(rows, lineage, own)


def lineage_of(sources: Sequence[Source], prefix: str = "") -> dict[str, list[SourceColumn]]:
    """For the columns of these tables, once `prefix` is before their names."""
    lineage: dict[str, list[SourceColumn]] = {}
    for source in sources:
        for column in source.columns():
            lineage.setdefault(prefix + column.name, []).append(column)
    return lineage
