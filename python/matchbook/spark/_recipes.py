"""A workspace's recipe. The executors read and write its datasets as shards do on the command line."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from .. import _native
from ..tables import Path
from ._match import OF_ONE_MACHINE, match, refusal
from ._messages import Inbox, Kept, Message, Messages, note
from ._resolving import RESULT, REVIEW
from ._tables import SHARD_ROWS, as_frame, common_schema, deliverable, unpack


@dataclass(frozen=True)
class Recipe:
    workspace: str
    name: str

    def open(self) -> _native.SplitRecipe:
        return _native.SplitRecipe(self.workspace, self.name)


def read_share(recipe: Recipe, dataset: str | None, shares: int, inbox: Inbox) -> Iterator[Message]:
    for frame in recipe.open().read(dataset, inbox.shard, shares, SHARD_ROWS):
        yield from deliverable(inbox.shard, RESULT, pa.table(frame))


def run_share(recipe: Recipe, shares: int, inbox: Inbox) -> Iterator[Message]:
    yield note("written", recipe.open().run_share(inbox.shard, shares))


def write_share(recipe: Recipe, dataset: str | None, names: list[str], shares: int, inbox: Inbox) -> Iterator[Message]:
    """`names` are the columns of all the shares."""
    tables = map(unpack, inbox.take(REVIEW if dataset else RESULT))
    frames = [_native.Frame(table, recipe.name) for table in tables]
    yield note("written", recipe.open().write(dataset, names, frames, inbox.shard, shares))


def read(spark: SparkSession, recipe: Recipe, dataset: str | None, kept: ExitStack) -> DataFrame:
    """The rows that reach the match, or else those of another dataset."""
    shares = spark.sparkContext.defaultParallelism
    rows = Messages.one_for_each(spark, shares).deliver(partial(read_share, recipe, dataset, shares)).keep()
    return as_frame(kept.enter_context(rows), RESULT, pa.schema([]))


def stage(recipe: Recipe, dataset: str | None, result: Kept, if_empty: pa.Schema) -> int:
    kind = REVIEW if dataset else RESULT
    names = common_schema([schema for schema, _ in result.notes(kind)] or [if_empty]).names
    shares = Messages.one_for_each(result.frame.sparkSession, result.shards) | result.of(kind).among(result.shards)
    with shares.deliver(partial(write_share, recipe, dataset, names, result.shards)).keep() as staged:
        return sum(staged.notes("written"))


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def run(spark: SparkSession, workspace: Path, recipe: str, *, shard_rows: int | None = None) -> int:
    """Runs a recipe, and says how many rows it wrote. The driver and the executors must all see the workspace.

    It may have one `link` or `dedupe`, and steps that work row by row. Anything else is refused before a row is read.
    """
    own = Recipe(os.path.abspath(workspace), recipe)
    split = own.open()
    if split.matching is None:
        shares = spark.sparkContext.defaultParallelism
        with Messages.one_for_each(spark, shares).deliver(partial(run_share, own, shares)).keep() as staged:
            split.commit(None, shares)
            return sum(staged.notes("written"))

    step, written = split.matching
    options: dict[str, Any] = json.loads(written) or {}
    for name in [*OF_ONE_MACHINE, "questions"]:
        if options.get(name) not in (None, False, "memory"):
            raise refusal(f"the option `{name}` of the step `{step}` cannot run on Spark")
    others = as_list(options.pop("dataset" if step == "link" else "datasets", []))
    names = ["left", "right"] if step == "link" else options.pop("source_names", [split.input, *others])
    if labels := options.get("labels"):
        options["labels"] = pa.concat_tables(map(pa.table, split.read(labels, 0, 1, SHARD_ROWS)))
    if model := options.get("model"):
        options["model"] = json.loads(split.model(model))
    with ExitStack() as kept:
        frames = {name: read(spark, own, it, kept) for name, it in zip(names, [None, *others], strict=True)}
        outcome = match(frames, step == "link", options | {"shard_rows": shard_rows}, split.decisions())
    # Everything is staged before anything is published, and the output comes last.
    with outcome.tables as result:
        datasets = [*filter(None, [options.get("review")]), None]
        rows = [stage(own, dataset, result, outcome.if_empty) for dataset in datasets]
    if outcome.model and options.get("save_model"):
        split.save_model(outcome.model)
    for dataset in datasets:
        split.commit(dataset, result.shards)
    return rows[-1]
