"""What every task of a match is told, and the calls of the engine that need it."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from .. import _matching, _native
from .._native import ROW_NUMBER
from ..errors import MatchbookWarning
from ..matches import Matched
from ._messages import Message
from ._tables import ROWS, packed, pick, unpack

# A table for each source.
Tables = list[pa.Table]
NO_DECISIONS = "{}"


@dataclass(frozen=True)
class Job:
    is_a_link: bool
    names: list[str]
    # For each source, its columns and how many rows it has.
    schemas: list[pa.Schema]
    sizes: list[int]
    shards: int
    shard_rows: int
    # Those that are plain values.
    options: dict[str, Any]
    model: dict[str, Any] | None = None
    labels: pa.Table | None = None
    # The name of the file of questions, and what it holds if it exists.
    questions: tuple[str, bytes | None] | None = None
    # The ids in the labels and the questions.
    answered: list[str] = field(default_factory=list)
    # A workspace's decisions, in JSON.
    decisions: str = NO_DECISIONS
    has_review: bool = False
    # What the stages have found so far.
    plan: str = ""
    totals: list[bytes] = field(default_factory=list)

    def tables(self, bodies: Iterable[bytes]) -> Tables:
        return self.by_source(map(unpack, bodies))

    def by_source(self, parts: Iterable[pa.Table]) -> Tables:
        """In the order of their numbers."""
        sources: list[Tables] = [[] for _ in self.names]
        for part in filter(len, parts):
            sources[_native.source_of(part[ROW_NUMBER][0].as_py())].append(part)
        tables = []
        for own, schema in zip(sources, self.schemas, strict=True):
            own.sort(key=lambda part: part[ROW_NUMBER][0].as_py())
            empty = schema.append(pa.field(ROW_NUMBER, pa.int64())).empty_table()
            tables.append(pa.concat_tables(own or [empty]).combine_chunks())
        return tables

    def shard(self, tables: Tables) -> _native.Shard:
        frames = [(name, _native.Frame(table, name)) for name, table in zip(self.names, tables, strict=True)]
        return _native.Shard(frames, self.is_a_link)

    def compared(self, tables: Tables, plan: _native.Plan) -> Tables:
        """With only the columns that scoring reads."""
        return [table.select([*plan.columns(source), ROW_NUMBER]) for source, table in enumerate(tables)]

    def counts(self, plan: _native.Plan) -> _native.Counts:
        return _native.Counts(plan, self.totals, self.is_a_link)

    def step(self, tables: Tables, part: _native.Part | None, **options: Any) -> tuple[Matched[Any], list[Warning]]:
        """The `link` or `dedupe` of one machine. It sees the rows' numbers only if they are to serve as ids."""
        options = {"prefix": None} | self.options | options | {"part": part}
        if options.get("id") != ROW_NUMBER:
            tables = [table.drop_columns(ROW_NUMBER) for table in tables]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", MatchbookWarning)
            matched: Matched[Any] = (
                _matching.link(tables[0], tables[1], options, None, False)
                if self.is_a_link
                else _matching.dedupe(dict(zip(self.names, tables, strict=True)), options, None, False)
            )
        return matched, [it.message for it in caught if isinstance(it.message, MatchbookWarning)]


def picked(tables: Tables, numbers: Sequence[int] | pa.Array) -> Tables:
    wanted = pa.array(numbers, pa.int64())
    return [pick(table, wanted) for table in tables]


def sent(to: int, tables: Tables) -> Iterator[Message]:
    return (message for table in tables for message in packed(to, ROWS, table))
