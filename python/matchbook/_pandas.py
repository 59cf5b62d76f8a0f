"""pandas' frames, with their index and their dtypes. They cross through pyarrow, or without it as lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy
import pandas

from . import _native
from ._frames import Lineage, Source, SourceColumn, listed

try:
    import pyarrow
except ImportError:
    pyarrow = None


class Pandas(Source):
    is_frame = True

    def __init__(self, frame: Any, name: str, number: int) -> None:
        self.index = frame.index
        self.labels = {str(label): label for label in frame.columns}
        # A level of the index that has a name is a column too, as it is in a file that pandas writes.
        levels = [level for level in frame.index.names if level is not None and str(level) not in self.labels]
        self.levels = [str(level) for level in levels]
        columns = [(str(level), pandas.Series(frame.index.get_level_values(level))) for level in levels]
        columns += [(str(label), series.reset_index(drop=True)) for label, series in frame.items()]
        self.series = dict(columns)
        if pyarrow is None or not columns:
            lists = [(column, _objects(series)) for column, series in columns]
            native = _native.Frame.from_lists(lists, len(frame), name, number)
        else:
            arrays = [_array(series) for _, series in columns]
            native = _native.Frame(pyarrow.table(arrays, names=[column for column, _ in columns]), name, number)
        super().__init__(native, encoded=[column for column, series in columns if not _holds_text(series)])

    def like(self, rows: _native.Frame, lineage: Lineage, own: Sequence[Source]) -> Any:
        frame = new_frame(rows, lineage)
        frames = [source for source in own if isinstance(source, Pandas)]
        if frames and len(frames) == len(own):
            frame = _with_index(frame, rows, frames, lineage)
        if all(isinstance(label, str) for label in self.labels.values()):
            return frame
        labels = [self.labels.get(name, name) for name in frame.columns]
        return frame.set_axis(pandas.Index(labels), axis="columns")


def _holds_text(series: Any) -> bool:
    if series.dtype == object:
        return bool(pandas.api.types.infer_dtype(series, skipna=True) in ("string", "empty"))
    return bool(pandas.api.types.is_string_dtype(series.dtype))


def _objects(series: Any) -> list[Any]:
    return list(series.astype(object).where(series.notna(), None))


def _array(series: Any) -> Any:
    try:
        return pyarrow.array(series, from_pandas=True)
    except (pyarrow.ArrowException, OverflowError, TypeError):
        # Arrow has no type for it, as for the numbers and words of one column of a spreadsheet.
        return pyarrow.array([None if cell is None else str(cell) for cell in _objects(series)], pyarrow.large_string())


def _originals(columns: list[SourceColumn]) -> list[Any]:
    """Their series, if all are pandas' and have one dtype."""
    series = [column.source.series[column.name] for column in columns if isinstance(column.source, Pandas)]
    return series if len(series) == len(columns) and all(it.dtype == series[0].dtype for it in series) else []


def new_frame(rows: _native.Frame, lineage: Lineage) -> Any:
    originals = {name: series for name, columns in listed(rows, lineage) if (series := _originals(columns))}
    picks = rows.picks([(name, lineage[name]) for name in originals])
    columns = {name: _picked(originals[name], places) for name, places in picks.items()}
    columns |= _built(rows, [(name, sources) for name, sources in listed(rows, lineage) if name not in picks])
    for name in originals.keys() - picks.keys():
        if all(source.is_text for source in lineage[name]) and _holds_text(columns[name]):
            columns[name] = columns[name].astype(originals[name][0].dtype)
    if not columns:
        return pandas.DataFrame(index=pandas.RangeIndex(len(rows)))
    return pandas.concat({name: columns[name] for name in rows.columns}, axis="columns")


def _picked(series: list[Any], places: bytes | None) -> Any:
    whole = series[0] if len(series) == 1 else pandas.concat(series, ignore_index=True)
    if places is None:
        return whole
    numbers = numpy.frombuffer(places, numpy.int64)
    if isinstance(whole.dtype, numpy.dtype) and whole.dtype.kind in "iub" and (numbers < 0).any():
        # numpy would make floats of them, and change a long id.
        whole = pandas.Series(pandas.array(whole.to_numpy()))
    return whole.reindex(numbers).reset_index(drop=True)


def _built(rows: _native.Frame, columns: list[tuple[str, list[SourceColumn]]]) -> dict[str, Any]:
    if pyarrow is None:
        return {name: _from_objects(name, rows.cells(name)) for name, _ in columns}
    table = pyarrow.table(rows.to_arrow(columns, "large_string"))
    nullable = {pyarrow.bool_(): pandas.BooleanDtype(), pyarrow.int64(): pandas.Int64Dtype()}
    built = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        built[name] = pyarrow.table({name: column}).to_pandas(types_mapper=nullable.get if column.null_count else None)[
            name
        ]
    return built


def _from_objects(name: str, cells: list[Any]) -> Any:
    kinds = set(map(type, cells))
    if kinds in ({int, type(None)}, {bool, type(None)}):
        return pandas.Series(pandas.array(cells))
    return pandas.Series(cells, dtype=float if name.endswith("_probability") and kinds <= {type(None)} else None)


def _with_index(frame: Any, rows: _native.Frame, sources: list[Pandas], lineage: Lineage) -> Any:
    """Each row gets the label that it had, unless a step has made up some rows."""
    index = sources[0].index.append([source.index for source in sources[1:]]) if sources[1:] else sources[0].index
    origins = rows.origins([source.native for source in sources if isinstance(source.native, _native.Frame)])
    if origins is not None:
        numbers = numpy.frombuffer(origins, numpy.int64)
        if (numbers < 0).any():
            return frame
        index = index.take(numbers)
    levels = [level for level in sources[0].levels if level in frame.columns and level in map(str, index.names)]
    picks = rows.picks([(level, lineage[level]) for level in levels])
    unchanged = [level for level, places in picks.items() if places == origins]
    return frame.drop(columns=unchanged).set_axis(index)
