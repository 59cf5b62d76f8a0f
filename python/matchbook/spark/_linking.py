"""From shards and a plan to the links between rows, and the shard in which each linked row is resolved."""

from __future__ import annotations

import math
import pickle
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from .. import _native
from ._job import Job, Tables, picked
from ._messages import Inbox, Kept, Message, Messages, addressed, note
from ._tables import ROWS, pack, unpack

ENTRIES = "entries"
PAIRS = "pairs"
LINKS = "links"
EDGES = "edges"
ASSIGNMENTS = "assignments"
# Links are far smaller than rows, so a task takes those of this many shards.
SHARDS_PER_BUCKET = 4
# Contraction takes about the logarithm of a component's width. What is not joined by then is resolved in parts.
MOST_ROUNDS = 16


def keys(job: Job, inbox: Inbox) -> Iterator[Message]:
    plan = _native.Plan(job.plan)
    entries, links, left_out = job.shard(job.tables(inbox.take(ROWS))).keys(plan, job.counts(plan), job.shards)
    yield from addressed(ENTRIES, entries)
    yield from addressed(LINKS, links)
    yield note("left out", left_out)


def pair(job: Job, inbox: Inbox) -> Iterator[Message]:
    yield from inbox.pass_on(LINKS)
    pairs, links = _native.pair(inbox.take(ENTRIES), job.is_a_link)
    yield from addressed(PAIRS, pairs)
    yield from addressed(LINKS, links)


def fetch(job: Job, inbox: Inbox) -> Iterator[Message]:
    """Each pair goes to the shard of its first row, with its second."""
    yield from inbox.pass_on(LINKS)
    tables = job.compared(job.tables(inbox.take(ROWS)), _native.Plan(job.plan))
    for to, pairs in _native.forward(inbox.take(PAIRS)):
        seconds = [pack(table) for table in picked(tables, _native.rows_of([pairs])[1])]
        yield Message(to, PAIRS, pickle.dumps((pairs, seconds)))


def score(job: Job, inbox: Inbox) -> Iterator[Message]:
    yield from inbox.pass_on(LINKS)
    plan = _native.Plan(job.plan)
    counts = job.counts(plan)
    own = job.compared(job.tables(inbox.take(ROWS)), plan)
    arrivals = inbox.take(PAIRS)
    while arrivals:
        pairs: list[bytes] = []
        parts: Tables = []
        while arrivals and sum(map(len, parts)) < job.shard_rows / 2:
            more, seconds = pickle.loads(arrivals.pop())
            pairs.append(more)
            parts += map(unpack, seconds)
        tables = job.by_source(parts + picked(own, _native.rows_of(pairs)[0]))
        yield from addressed(LINKS, job.shard(tables).score(plan, counts, pairs))


def find_links(job: Job, shards: Messages) -> Kept:
    pairs = shards.deliver(partial(keys, job)).deliver(partial(pair, job))
    fetched = (pairs | shards).deliver(partial(fetch, job))
    return (fetched | shards).deliver(partial(score, job)).keep()


def start(attempt: int, buckets: int, inbox: Inbox) -> Iterator[Message]:
    edges = _native.first_edges(inbox.shard, inbox.take(LINKS), attempt, inbox.take(ASSIGNMENTS), buckets)
    yield from addressed(EDGES, edges)


def contract(buckets: int, largest: int, inbox: Inbox) -> Iterator[Message]:
    edges, assignments, has_changed, crowded = _native.contract(inbox.shard, inbox.take(EDGES), buckets, largest)
    yield from addressed(EDGES, edges)
    yield from addressed(ASSIGNMENTS, assignments)
    yield note("has changed", has_changed)
    yield note("crowded", crowded)


def components(edges: Messages, buckets: int, largest: int) -> Kept:
    latest = edges.deliver(partial(contract, buckets, largest)).keep()
    for _ in range(MOST_ROUNDS - 1):
        if not any(latest.notes("has changed")):
            break
        with latest:
            latest = latest.of(EDGES).deliver(partial(contract, buckets, largest)).keep()
    return latest


def assign(job: Job, links: Messages, kept: ExitStack) -> tuple[Messages, int]:
    """The links with the assignments, and how many rows were in components too large for a task."""
    buckets = math.ceil(job.shards / SHARDS_PER_BUCKET)
    routed = given = links
    crowded: list[int] = []
    # A link copies its popular rows instead of trying again.
    for attempt in range(1 if job.is_a_link else _native.ATTEMPTS):
        found = kept.enter_context(components(given.deliver(partial(start, attempt, buckets)), buckets, job.shard_rows))
        given = links | found.of(ASSIGNMENTS)
        routed |= found.of(ASSIGNMENTS)
        crowded.append(sum(found.notes("crowded")))
        if not crowded[-1]:
            break
    return routed, crowded[0]
