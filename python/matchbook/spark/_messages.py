"""Messages between shards, as rows of a DataFrame. Each stage is a function of what one shard was sent."""

from __future__ import annotations

import os
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from ..errors import MatchbookError, UnavailableError

SCHEMA = "to int, kind string, body binary"
ARROW_SCHEMA = pa.schema({"to": pa.int32(), "kind": pa.string(), "body": pa.binary()})
# For the driver. Every stage passes these on.
NOTE = "note"
BYTES_PER_BATCH = 4 << 20
# Spark hashes the numbers of shards. With room to spare, few of them share a task.
TASKS_PER_SHARD = 2
SETTINGS = {
    # The text of an adaptive plan doubles with each stage that is kept, and our stages leave it nothing to adapt.
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(BYTES_PER_BATCH),
}


class Message(NamedTuple):
    to: int
    kind: str
    body: bytes


def note(name: str, value: object) -> Message:
    return Message(0, NOTE, pickle.dumps((name, value)))


def addressed(kind: str, bodies: Iterable[tuple[int, bytes]]) -> Iterator[Message]:
    return (Message(to, kind, body) for to, body in bodies)


class Inbox:
    """What one shard was sent, in an order that does not depend on how it arrived."""

    def __init__(self, shard: int, messages: Iterable[Message]) -> None:
        self.shard = shard
        self._bodies: dict[str, list[bytes]] = defaultdict(list)
        for message in messages:
            self._bodies[message.kind].append(message.body)

    def take(self, kind: str) -> list[bytes]:
        return sorted(self._bodies.pop(kind, []))

    def pass_on(self, kind: str) -> list[Message]:
        return [Message(self.shard, kind, body) for body in self.take(kind)]

    def is_empty(self) -> bool:
        return not self._bodies


Stage = Callable[[Inbox], Iterable[Message]]


def as_batches(messages: Iterable[Message]) -> Iterator[pa.RecordBatch]:
    """A mistake of the user's goes to the driver as a note, since no retry would mend it."""
    context = TaskContext.get()
    os.environ.setdefault("RAYON_NUM_THREADS", str(context.cpus() if context else 1))
    waiting: list[Message] = []
    size = 0
    try:
        for message in messages:
            waiting.append(message)
            size += len(message.body)
            if size >= BYTES_PER_BATCH:
                yield pa.record_batch(list(zip(*waiting, strict=True)), schema=ARROW_SCHEMA)
                waiting.clear()
                size = 0
    except UnavailableError:
        raise
    except MatchbookError as error:
        waiting.append(note("error", error))
    if waiting:
        yield pa.record_batch(list(zip(*waiting, strict=True)), schema=ARROW_SCHEMA)


def as_messages(batches: Iterable[pa.RecordBatch]) -> Iterator[Message]:
    for batch in batches:
        for to, kind, body in zip(*batch.columns, strict=True):
            yield Message(to.as_py(), kind.as_py(), body.as_py())


class Messages:
    def __init__(self, frame: DataFrame, shards: int, is_grouped: bool = False) -> None:
        """Where it `is_grouped`, those of each shard follow each other in one partition."""
        self.frame = frame
        self.shards = shards
        self._is_grouped = is_grouped

    @staticmethod
    def one_for_each(spark: SparkSession, shards: int) -> Messages:
        numbers = spark.range(shards, numPartitions=shards)
        frame = numbers.selectExpr("int(id) as to", "'start' as kind", "binary('') as body")
        return Messages(frame, shards, is_grouped=True)

    def __or__(self, other: Messages) -> Messages:
        return Messages(self.frame.union(other.frame), self.shards)

    def of(self, kind: str) -> Messages:
        return Messages(self.frame.where(F.col("kind") == kind), self.shards, self._is_grouped)

    def among(self, shards: int) -> Messages:
        """The same, each sent to one of so many shards."""
        return Messages(self.frame.withColumn("to", F.col("to") % shards), shards)

    def grouped(self) -> Messages:
        if self._is_grouped:
            return self
        frame = self.frame.repartition(TASKS_PER_SHARD * self.shards, "to").sortWithinPartitions("to")
        return Messages(frame, self.shards, is_grouped=True)

    def deliver(self, stage: Stage) -> Messages:
        """What `stage` sends, once each shard has been given its own."""

        def replies(batches: Iterable[pa.RecordBatch]) -> Iterator[Message]:
            for shard, messages in groupby(as_messages(batches), key=lambda message: message.to):
                inbox = Inbox(shard, messages)
                yield from inbox.pass_on(NOTE)
                if not inbox.is_empty():
                    yield from stage(inbox)

        frame = self.grouped().frame.mapInArrow(lambda batches: as_batches(replies(batches)), SCHEMA)
        return Messages(frame, self.shards)

    def keep(self) -> Kept:
        return Kept(self.frame, self.shards, self._is_grouped)


class Kept(Messages):
    """Messages on the executors' disks. Spark makes again those that are lost."""

    def __init__(self, frame: DataFrame, shards: int, is_grouped: bool) -> None:
        self._all = frame.persist(StorageLevel.DISK_ONLY)
        super().__init__(self._all.where(F.col("kind") != NOTE), shards, is_grouped)
        self._notes: dict[str, list[Any]] = defaultdict(list)
        notes = self._all.where(F.col("kind") == NOTE).select("body").collect()
        for name, value in map(pickle.loads, sorted(bytes(body) for [body] in notes)):
            self._notes[name].append(value)
        for error in self.notes("error"):
            self.release()
            raise error

    def notes(self, name: str) -> list[Any]:
        return self._notes[name]

    def release(self) -> None:
        self._all.unpersist()

    def __enter__(self) -> Kept:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


@contextmanager
def our_settings(spark: SparkSession) -> Iterator[None]:
    """For as long as it lasts, the session has our `SETTINGS`."""
    before = {name: spark.conf.get(name) for name in SETTINGS}
    for name, value in SETTINGS.items():
        spark.conf.set(name, value)
    try:
        yield
    finally:
        for name, earlier in before.items():
            spark.conf.set(name, str(earlier))
