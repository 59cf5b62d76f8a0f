"""`link` and `dedupe`, on the driver."""

from __future__ import annotations

import json
import math
import operator
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from .. import _native
from .._calls import as_json, given, warn
from .._frames import source
from ..errors import Diagnostic, InternalError, InvalidError
from . import _linking, _training
from ._job import NO_DECISIONS, Job
from ._messages import Kept, Messages, our_settings
from ._resolving import RESULT, REVIEW, match_alone, move, resolve, typed
from ._tables import MOST_SHARD_ROWS, SHARD_ROWS, as_frame, cut, row_count, with_plain_names

# They need all the pairs or all the clusters in one place.
OF_ONE_MACHINE = ["audit", "entities", "changes", "incremental", "what_changed", "candidates", "workspace"]


def diagnostic(severity: str, message: str) -> Diagnostic:
    return Diagnostic(severity, message, None, None, None, f"{severity}: {message}")


def refusal(message: str) -> InvalidError:
    return InvalidError([diagnostic("error", message)])


def local_table(table: Any, name: str) -> pa.Table:
    """For a table that is small enough to go to every task."""
    if isinstance(table, DataFrame):
        return with_plain_names(table).toArrow().rename_columns(table.columns)
    native = source(table, name).native
    return pa.table(native if isinstance(native, _native.Frame) else _native.read(native, None, None))


def answered_ids(answers: list[pa.Table], id: Any) -> list[str]:
    own = list(id.values()) if isinstance(id, Mapping) else [id]
    names = {f"{side}{name}".lower() for side in ["", "hit_"] for name in ["id", *own]}
    columns = [table[name] for table in answers for name in table.column_names if name.strip().lower() in names]
    return sorted({id.strip() for column in columns for id in column.drop_null().cast(pa.string()).to_pylist()})


@dataclass
class Outcome:
    """What a match leaves. The tables are on the executors."""

    tables: Kept
    if_empty: pa.Schema
    model: str | None
    questions: bytes | None

    def rows(self) -> DataFrame:
        return as_frame(self.tables, RESULT, self.if_empty)


def prepare(schemas: Mapping[str, pa.Schema], is_a_link: bool, options: Mapping[str, Any]) -> tuple[Job, pa.Schema]:
    """Checks the options before any row is read. Gives a job that lacks its sizes, and the result's columns."""
    options = given(options)
    for name in OF_ONE_MACHINE:
        if options.pop(name, False) not in (False, "memory"):
            raise refusal(f"`{name}` cannot run on Spark")
    shard_rows = options.pop("shard_rows", SHARD_ROWS)
    if not 1 <= shard_rows <= MOST_SHARD_ROWS:
        raise refusal(f"`shard_rows` is from 1 to {MOST_SHARD_ROWS}")
    model, labels, questions = (options.pop(name, None) for name in ["model", "labels", "questions"])
    if isinstance(model, str | os.PathLike):
        model = json.loads(Path(model).expanduser().read_bytes())
    labels = None if labels is None else local_table(labels, "labels")
    if labels is not None and "audit_stratum" in (name.strip().lower() for name in labels.column_names):
        raise refusal("`labels` is an audit, which cannot run on Spark")
    earlier = Path(questions) if questions and Path(questions).exists() else None
    answers = [table for table in [labels, earlier and local_table(earlier, "questions")] if table is not None]
    if (answers or questions) and "id" not in options:
        raise refusal("on Spark, answers and questions need `id`, since rows have no order there")
    has_review = options.pop("review", None) is not None
    options.pop("save_model", None)
    job = Job(
        is_a_link=is_a_link,
        names=list(schemas),
        schemas=list(schemas.values()),
        sizes=[],
        shards=0,
        shard_rows=shard_rows,
        options=json.loads(as_json(options)),
        model=model,
        labels=labels,
        questions=(Path(questions).name, earlier.read_bytes() if earlier else None) if questions else None,
        answered=answered_ids(answers, options.get("id")),
        has_review=has_review,
    )
    matched, _ = job.step(job.tables([]), None, model=model)
    return job, typed(job, matched.rows).schema


def in_shards(job: Job, shards: Messages, kept: ExitStack) -> tuple[Kept, Kept]:
    """The result, and the notes of training."""
    job, training = _training.trained(job, shards)
    if not job.plan:
        return shards.deliver(partial(resolve, job)).keep(), training
    links = kept.enter_context(_linking.find_links(job, shards))
    routed, crowded = _linking.assign(job, links, kept)
    if left_out := sum(links.notes("left out")):
        what = "a row was not compared within a block, because too many share the value of a blocking key"
        warn(diagnostic("warning", f"{left_out} times, {what}"))
    if crowded:
        what = "rows are linked in groups too large for one task, which were resolved in parts"
        warn(diagnostic("warning", f"{crowded} {what}. A row that lost a rival or a partner by that is not sure"))
    if job.counts(_native.Plan(job.plan)).has_unsound_ids:
        warn(diagnostic("warning", f"the ids have blank or repeated values, so `{_native.ROW_NUMBER}` names the rows"))
    return (routed | shards).deliver(partial(move, job)).deliver(partial(resolve, job)).keep(), training


def match(frames: Mapping[str, DataFrame], is_a_link: bool, options: Mapping[str, Any], decisions: str) -> Outcome:
    schemas = {name: local_table(frame.limit(0), name).schema for name, frame in frames.items()}
    job, if_empty = prepare(schemas, is_a_link, options)
    sizes = [frame.count() for frame in frames.values()]
    job = replace(job, sizes=sizes, shards=max(1, math.ceil(sum(sizes) / job.shard_rows)), decisions=decisions)
    sources = [cut(frame, source, job.shards, job.shard_rows) for source, frame in enumerate(frames.values())]
    with ExitStack() as kept:
        shards = kept.enter_context(reduce(operator.or_, sources).grouped().keep())
        kept.enter_context(our_settings(shards.frame.sparkSession))
        if job.shards == 1:
            result = training = shards.deliver(partial(match_alone, job)).keep()
        else:
            result, training = in_shards(job, shards, kept)
    for warning in training.notes("warning"):
        warn(warning)
    rows_in, rows_out = sizes[0] if is_a_link else sum(sizes), row_count(result, RESULT)
    if rows_out < rows_in or rows_out > rows_in and job.options.get("matches") != "many":
        message = f"{rows_in} rows went in and {rows_out} came out. Does the DataFrame change when it is read again?"
        raise InternalError([diagnostic("error", message)])
    model, questions = (next(iter(training.notes(name)), None) for name in ["model", "questions"])
    return Outcome(result, if_empty, model, questions)


def with_files(frames: Mapping[str, DataFrame], is_a_link: bool, options: Mapping[str, Any]) -> DataFrame:
    outcome = match(frames, is_a_link, options, NO_DECISIONS)
    if options.get("save_model") and outcome.model:
        _native.replace_file(os.path.expanduser(options["save_model"]), outcome.model.encode())
    if outcome.questions is not None:
        _native.replace_file(options["questions"], outcome.questions)
    if options.get("review"):
        pairs = as_frame(outcome.tables, REVIEW, outcome.if_empty)
        pairs.write.mode("errorifexists").parquet(os.fspath(options["review"]))
    return outcome.rows()


def link(left: DataFrame, right: DataFrame, **options: Any) -> DataFrame:
    """Finds each row of `left` in `right`, with the options and the columns of `matchbook.link`.

    The work is done before this returns, and the result is kept on the executors' disks. `review` is a new folder of
    Parquet files. `shard_rows` is how many rows a task holds: 125,000 by default.
    """
    return with_files({"left": left, "right": right}, True, options)


def dedupe(rows: DataFrame | Mapping[str, DataFrame], **options: Any) -> DataFrame:
    """Finds the rows that are the same, in one DataFrame or several named ones. The rest is as for `link`."""
    return with_files(rows if isinstance(rows, Mapping) else {"rows": rows}, False, options)
