"""From shards to a plan: the spec, the counts of values, the model and the blocking keys."""

from __future__ import annotations

import math
import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from .. import _native
from .._native import ROW_NUMBER
from ..matches import Matched
from ._job import NO_DECISIONS, Job, Tables, picked, sent
from ._messages import Inbox, Kept, Message, Messages, addressed, note
from ._tables import ROWS, pack

TALLIES = "tallies"
NEIGHBOURS = "neighbours"
RANDOM = "random"
# The spec is proposed from this many rows of each side, and chance is measured on this many.
KEYED_ROWS = 40_000
RANDOM_ROWS = 100_000
# The counts of this many values are kept, the commonest.
MOST_VALUES = 1_000_000
# The shard in which a sample meets.
SAMPLE = 0


def shares(job: Job, rows: int) -> list[float]:
    """For each source, the share of it that gives so many rows of its side."""
    sides = job.sizes if job.is_a_link else [sum(job.sizes)] * len(job.sizes)
    return [min(1.0, rows / max(size, 1)) for size in sides]


def at_random(job: Job, tables: Tables, rows: int) -> Tables:
    """A shard's rows are in the order of their hashes."""
    return [table[: math.ceil(share * len(table))] for table, share in zip(tables, shares(job, rows), strict=True)]


def numbers_of(tables: Tables) -> list[int]:
    return [number for table in tables for number in table[ROW_NUMBER].to_pylist()]


def draw(job: Job, inbox: Inbox) -> Iterator[Message]:
    tables = job.tables(inbox.take(ROWS))
    given = job.options.get("id", [])
    ids = list(given.values()) if isinstance(given, dict) else [given] if isinstance(given, str) else given
    yield from sent(SAMPLE, picked(tables, job.shard(tables).sample_by_key(shares(job, KEYED_ROWS), ids)))
    for probes in at_random(job, tables, max(_native.PROBES))[: 1 if job.is_a_link else None]:
        yield note("probes", pack(probes))


def propose(job: Job, inbox: Inbox) -> Iterator[Message]:
    tables = job.tables(inbox.take(ROWS))
    part = _native.Part.alone(job.shard(tables), NO_DECISIONS)
    job.step(tables, part, model=job.model)
    yield note("plan", part.plan())


def survey(job: Job, probes: Tables, inbox: Inbox) -> Iterator[Message]:
    shard = job.shard(job.tables(inbox.take(ROWS)))
    tallies, neighbours = shard.survey(_native.Plan(job.plan), job.shard(probes), job.shards)
    yield from addressed(TALLIES, tallies)
    yield from addressed(NEIGHBOURS, neighbours)


def add_up(job: Job, inbox: Inbox) -> Iterator[Message]:
    yield note("totals", _native.total(inbox.take(TALLIES), math.ceil(MOST_VALUES / job.shards)))
    yield note("found", _native.nearest(inbox.take(NEIGHBOURS)))


def gather(job: Job, wanted: pa.Array, inbox: Inbox) -> Iterator[Message]:
    tables = job.tables(inbox.take(ROWS))
    random = numbers_of(at_random(job, tables, RANDOM_ROWS))
    named = []
    if job.answered or job.decisions != NO_DECISIONS:
        named = job.shard(tables).named_rows(_native.Plan(job.plan), job.decisions, job.answered)
    numbers = pa.concat_arrays([wanted, pa.array(random + named, pa.int64())]).unique().sort()
    yield from sent(SAMPLE, picked(tables, numbers))
    yield Message(SAMPLE, RANDOM, pickle.dumps(random))


def answered_step(job: Job, tables: Tables, part: _native.Part, **options: Any) -> tuple[Matched[Any], list[Message]]:
    """The step with people's answers, and what the driver must know of it."""
    with tempfile.TemporaryDirectory() as folder:
        name, earlier = job.questions or (None, None)
        questions = Path(folder, name) if name else None
        if questions and earlier is not None:
            questions.write_bytes(earlier)
        matched, warnings = job.step(tables, part, labels=job.labels, questions=questions, **options)
        notes = [note("warning", warning.args[0]) for warning in warnings]
        notes += [note("questions", questions.read_bytes())] if questions and questions.exists() else []
    plan = part.plan()
    return matched, notes + ([note("plan", plan), note("model", matched._match.model())] if plan else [])


def train(job: Job, probes: list[int], found: list[bytes], inbox: Inbox) -> Iterator[Message]:
    tables = job.tables(inbox.take(ROWS))
    plan = _native.Plan(job.plan)
    random = sorted(number for body in inbox.take(RANDOM) for number in pickle.loads(body))
    part = _native.Part.to_train(job.shard(tables), plan, job.counts(plan), (probes, found, random), job.decisions)
    yield from answered_step(job, tables, part, id=id_option(job, plan))[1]


def id_option(job: Job, plan: _native.Plan) -> Any:
    """The step's own, or else the column that was found to name the rows."""
    left, right = plan.ids
    found = {"left": left, "right": right} if job.is_a_link and left and right else left or right
    return job.options.get("id", found)


def trained(job: Job, shards: Messages) -> tuple[Job, Kept]:
    """The job with its plan, unless there is nothing to compare; and the notes of training."""
    with shards.deliver(partial(draw, job)).deliver(partial(propose, job)).keep() as proposed:
        first_plan = next(filter(None, proposed.notes("plan")), None)
    if not first_plan:
        return job, proposed
    job = replace(job, plan=first_plan)
    drawn = job.tables(proposed.notes("probes"))
    for count in _native.PROBES:
        step = math.ceil(sum(map(len, drawn)) / count)
        probes = [table.take(pa.array(range(0, len(table), step), pa.int64())) for table in drawn]
        with shards.deliver(partial(survey, job, probes)).deliver(partial(add_up, job)).keep() as surveyed:
            counted = replace(job, totals=surveyed.notes("totals"))
            found = surveyed.notes("found")
        searched = numbers_of(probes)
        wanted = pa.array([*searched, *_native.rows_of(found)[1], *_native.Plan(job.plan).plain_rows], pa.int64())
        sample = shards.deliver(partial(gather, job, wanted))
        with sample.deliver(partial(train, counted, searched, found)).keep() as training:
            [plan] = training.notes("plan")
        if step == 1 or _native.Plan(plan).has_seen_enough:
            break
    return replace(counted, plan=plan), training
