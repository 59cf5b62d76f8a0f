"""Rows as messages: how a DataFrame is cut into shards, and how tables become one again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import AtomicType

from .._native import MOST_OF_A_SHARD, ROW_NUMBER, first_row_number
from ._messages import SCHEMA, Kept, Message, Messages, as_batches, as_messages, note

ROWS = "rows"
SHARD_ROWS = 125_000
# Identical rows all have one hash. Past this many times its share, a partition goes on in another shard.
MOST_EXCESS = 2
MOST_SHARD_ROWS = MOST_OF_A_SHARD // MOST_EXCESS
# Spark copies a message several times, so each is kept small.
ROWS_PER_MESSAGE = 10_000


def pack(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks())
    return bytes(sink.getvalue())


def packed(to: int, kind: str, table: pa.Table) -> Iterator[Message]:
    starts = range(0, len(table), ROWS_PER_MESSAGE)
    return (Message(to, kind, pack(table[start : start + ROWS_PER_MESSAGE])) for start in starts)


def unpack(body: bytes) -> pa.Table:
    return pa.ipc.open_stream(body).read_all()


def in_chunks(batches: Iterable[pa.RecordBatch], names: Sequence[str], rows: int) -> Iterator[pa.Table]:
    """Tables of exactly so many rows, but for the last."""
    waiting = None
    for batch in batches:
        table = pa.table(batch.columns, names=names)
        waiting = table if waiting is None else pa.concat_tables([waiting, table])
        while len(waiting) >= rows:
            yield waiting[:rows]
            waiting = waiting[rows:]
    if waiting is not None and len(waiting):
        yield waiting


def with_plain_names(frame: DataFrame) -> DataFrame:
    """Spark reads a dot in a name as a field."""
    return frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))


def each_chunk(frame: DataFrame, rows: int, work: Callable[[int, int, pa.Table], Iterable[Message]]) -> DataFrame:
    """What `work` sends, given the number of a partition, that of a chunk of it, and the chunk."""
    names = frame.columns

    def replies(batches: Iterable[pa.RecordBatch]) -> Iterator[Message]:
        context = TaskContext.get()
        for number, table in enumerate(in_chunks(batches, names, rows)):
            yield from work(context.partitionId() if context else 0, number, table)

    return with_plain_names(frame).mapInArrow(lambda batches: as_batches(replies(batches)), SCHEMA)


def cut(frame: DataFrame, source: int, shards: int, shard_rows: int) -> Messages:
    """Its rows, numbered. A row's shard and its place there depend on the cells alone, not on the partitions."""
    plain = with_plain_names(frame)
    cells = [
        F.col(field.name) if isinstance(field.dataType, AtomicType) else F.col(field.name).cast("string")
        for field in plain.schema
    ]
    digest = F.xxhash64(*cells)
    shuffled = plain.repartition(shards, digest).sortWithinPartitions(digest, *cells).toDF(*frame.columns)

    def numbered(partition: int, chunk: int, table: pa.Table) -> Iterator[Message]:
        # In a union, the partitions of each source are numbered after those of the last.
        shard = partition % shards + chunk * shards
        first = first_row_number(shard, source)
        numbers = pa.array(range(first, first + len(table)), pa.int64())
        yield from packed(shard, ROWS, table.append_column(ROW_NUMBER, numbers))

    return Messages(each_chunk(shuffled, MOST_EXCESS * shard_rows, numbered), shards, is_grouped=True)


def pick(table: pa.Table, numbers: pa.Array) -> pa.Table:
    """Those that a shard's own table has. Its numbers follow each other."""
    if not len(table):
        return table
    places = pc.subtract(numbers, table[ROW_NUMBER][0])
    return table.take(places.filter(pc.and_(pc.greater_equal(places, 0), pc.less(places, len(table)))))


def deliverable(to: int, kind: str, table: pa.Table) -> Iterator[Message]:
    """A part of a result. The driver is told its columns, since their types may depend on the cells."""
    is_untyped = [column.type == pa.string() and column.null_count == len(table) for column in table.columns]
    types = [pa.null() if untyped else field.type for field, untyped in zip(table.schema, is_untyped, strict=True)]
    yield note(kind, (pa.schema(zip(table.column_names, types, strict=True)), len(table)))
    yield from packed(to, kind, table)


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    types: dict[str, set[pa.DataType]] = {}
    for field in chain.from_iterable(schemas):
        types.setdefault(field.name, set()).update({field.type} - {pa.null()})

    def common(types: set[pa.DataType]) -> pa.DataType:
        if len(types) == 1:
            return next(iter(types))
        are_numbers = types and all(pa.types.is_integer(it) or pa.types.is_floating(it) for it in types)
        return pa.float64() if are_numbers else pa.string()

    return pa.schema({name: common(own) for name, own in types.items()})


def row_count(result: Kept, kind: str) -> int:
    return sum(rows for _, rows in result.notes(kind))


def as_frame(result: Kept, kind: str, if_empty: pa.Schema) -> DataFrame:
    """The tables of that kind, as one."""
    schema = common_schema([schema for schema, _ in result.notes(kind)] or [if_empty])
    plain = pa.schema({f"c{at}": field.type for at, field in enumerate(schema)})

    def column(table: pa.Table, field: pa.Field) -> pa.ChunkedArray | pa.Array:
        is_filled = field.name in table.column_names and table[field.name].null_count < len(table)
        return table[field.name].cast(field.type) if is_filled else pa.nulls(len(table), field.type)

    def rows(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in (unpack(message.body) for message in as_messages(batches)):
            whole = pa.table([column(table, field) for field in schema], schema=plain).combine_chunks()
            yield from whole.to_batches()

    frame = result.of(kind).frame.mapInArrow(rows, from_arrow_schema(plain, prefer_timestamp_ntz=True))
    return frame.toDF(*schema.names)
