"""`transform`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
from pyspark.sql import DataFrame

from .. import _native, _transform
from .._calls import as_json, warn
from ..errors import MatchbookWarning
from ._match import local_table
from ._messages import Message, Messages, note
from ._resolving import RESULT
from ._tables import SHARD_ROWS, as_frame, deliverable, each_chunk

MOST_WARNINGS = 20


def transform(
    rows: DataFrame,
    steps: str | Sequence[Mapping[str, Any] | str] | os.PathLike[str],
    *,
    datasets: Mapping[str, Any] | None = None,
    on_error: Literal["fail", "drop_row", "blank"] | None = None,
) -> DataFrame:
    """Applies steps that work row by row, as `matchbook.transform` does. Any other is refused by its name.

    The `datasets` go to every task, so they must be small. The work is done before this returns, since a column's type
    may depend on its cells, and the result is kept on the executors' disks.
    """
    if isinstance(steps, os.PathLike):
        steps = Path(steps).read_text(encoding="utf-8")
    text = steps if isinstance(steps, str) else as_json(steps)
    others = {name: local_table(table, name) for name, table in (datasets or {}).items()}
    empty = local_table(rows.limit(0), "rows")
    frames = [(name, _native.Frame(table, name)) for name, table in others.items()]
    columns = _native.check_row_by_row(_native.Frame(empty, "rows"), text, frames)

    def transformed(partition: int, _: int, table: pa.Table) -> Iterator[Message]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", MatchbookWarning)
            result = _transform.transform(table, text, datasets=others, on_error=on_error, progress=False)
        yield from (note("warning", it.message.diagnostic) for it in caught if isinstance(it.message, MatchbookWarning))
        yield from deliverable(partition, RESULT, result.rows)

    result = Messages(each_chunk(rows, SHARD_ROWS, transformed), shards=1).keep()
    for warning in list(dict.fromkeys(result.notes("warning")))[:MOST_WARNINGS]:
        warn(warning)
    types = dict(zip(empty.column_names, empty.schema.types, strict=True))
    return as_frame(result, RESULT, pa.schema({name: types.get(name, pa.string()) for name in columns}))
