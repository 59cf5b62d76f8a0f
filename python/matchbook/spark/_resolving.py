"""Brings the rows of each component together, and gives them their results as one machine would."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .. import _native
from .._native import ROW_NUMBER
from ._job import Job, Tables, picked, sent
from ._linking import ASSIGNMENTS, LINKS
from ._messages import Inbox, Message, addressed
from ._tables import ROWS, deliverable
from ._training import answered_step, id_option, numbers_of

RESULT = "result"
REVIEW = "review"
REVIEW_SAMPLE = 100
# A shard may have no number in these.
NUMBERS = {"match_probability": pa.float64(), "candidate_probability": pa.float64(), "cluster_size": pa.int64()}


def move(job: Job, inbox: Inbox) -> Iterator[Message]:
    tables = job.tables(inbox.take(ROWS))
    links, assignments = inbox.take(LINKS), inbox.take(ASSIGNMENTS)
    rows, moved_links = _native.routes(inbox.shard, numbers_of(tables), links, assignments, job.is_a_link)
    for to, numbers in rows:
        yield from sent(to, picked(tables, numbers))
    yield from addressed(LINKS, moved_links)


def in_order(tables: Tables, id: Any) -> Tables:
    """A cluster takes the id of its first row, which is thus its least."""

    def has_order(table: pa.Table) -> bool:
        return isinstance(id, str) and id in table.column_names and not pa.types.is_nested(table[id].type)

    return [table.sort_by(id) if has_order(table) else table for table in tables]


def typed(job: Job, rows: pa.Table) -> pa.Table:
    types = {job.options.get("prefix", "") + name: own for name, own in NUMBERS.items()}
    return rows.cast(pa.schema(field.with_type(types.get(field.name, field.type)) for field in rows.schema))


def results(job: Job, shard: int, rows: pa.Table, review: Path | None) -> Iterator[Message]:
    yield from deliverable(shard, RESULT, typed(job, rows))
    if review:
        yield from deliverable(shard, REVIEW, pq.read_table(review))


def resolve(job: Job, inbox: Inbox) -> Iterator[Message]:
    tables = job.tables(inbox.take(ROWS))
    id, part = job.options.get("id", ROW_NUMBER), None
    if job.plan:
        plan = _native.Plan(job.plan)
        counts = job.counts(plan)
        id = (not counts.has_unsound_ids and id_option(job, plan)) or ROW_NUMBER
        tables = in_order(tables, id)
        part = _native.Part.to_resolve(job.shard(tables), plan, counts, inbox.take(LINKS))
    with tempfile.TemporaryDirectory() as folder:
        review = Path(folder, "review.parquet") if job.has_review else None
        sample = math.ceil(job.options.get("review_sample", REVIEW_SAMPLE) / job.shards)
        # The plan has the fields.
        matched, _ = job.step(tables, part, id=id, on=None, subject=None, review=review, review_sample=sample)
        yield from results(job, inbox.shard, matched.rows, review)


def match_alone(job: Job, inbox: Inbox) -> Iterator[Message]:
    """Tables that fit one task are matched there."""
    tables = in_order(job.tables(inbox.take(ROWS)), job.options.get("id"))
    with tempfile.TemporaryDirectory() as folder:
        review = Path(folder, "review.parquet") if job.has_review else None
        for naming in [{}, {"id": ROW_NUMBER}]:
            part = _native.Part.alone(job.shard(tables), job.decisions)
            matched, notes = answered_step(job, tables, part, model=job.model, review=review, **naming)
            if "id" in job.options or any(matched._match.id_columns()):
                break
        yield from notes
        yield from results(job, inbox.shard, matched.rows, review)
