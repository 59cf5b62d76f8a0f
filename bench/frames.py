"""Measure the Python package that is installed, and print the figures as JSON.

    frames.py BINARY [--seed N] [--rows N]

It links invented people and de-duplicates them: from frame to frame in this process, from CSV to CSV with BINARY,
and with Splink from frame to frame in this process. Install the wheel of `make dist` beside the packages of
requirements.txt, and run it on a quiet machine.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import matchbook as mb
import peer_splink
import polars as pl
from score import read, score
from side_by_side import command_line, cost, script

FILES = {"link": ["left.csv", "right.csv"], "dedupe": ["records.csv"]}
SPLINK_THRESHOLD = 0.9


def quickest(work: Callable[[], object], runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def ours(frames: list[Any]) -> Any:
    return (mb.link(frames[0], frames[1], id="id") if frames[1:] else mb.dedupe(frames[0], id="id")).rows


def splink(frames: list[Any]) -> Any:
    connection = duckdb.connect()
    tables = [connection.from_arrow(frame) for frame in frames]
    [(_, result)] = peer_splink.results(connection, tables, peer_splink.model_for("people"), [SPLINK_THRESHOLD])
    return result.pl()


def side_by_side(binary: Path, job: str, folder: Path) -> dict[str, float]:
    polars = [read(folder / name) for name in FILES[job]]
    pandas = [frame.to_pandas() for frame in polars]
    works = {
        "csv": partial(cost, folder, binary, job, *FILES[job], "--id", "id", "-o", "out.csv", runs=1, quiet=True),
        "polars": partial(ours, polars),
        "pandas": partial(ours, pandas),
    }
    # In turns, so that a busy moment falls on all three alike.
    rounds = [{name: quickest(work, 1) for name, work in works.items()} for _ in range(7)]
    seconds = {name: min(times[name] for times in rounds) for name in works}
    of_splink: list[Any] = []
    seconds["splink"] = quickest(lambda: of_splink.append(splink(polars)), 2)
    rows = ours(polars)
    assert (
        rows.cast(pl.String)
        .drop("^.*_probability$")
        .fill_null("")
        .equals(read(folder / "out.csv").drop("^.*_probability$").fill_null(""))
    ), "the frame and the file gave different rows"
    truth = read(folder / "truth.csv")
    return {
        **{f"{name}_seconds": value for name, value in seconds.items()},
        "polars_over_csv": seconds["polars"] / seconds["csv"],
        "pandas_over_csv": seconds["pandas"] / seconds["csv"],
        "times_splink": seconds["splink"] / seconds["polars"],
        "f1": score(truth, rows.cast(pl.String))[2],
        "splink_f1": score(truth, of_splink[0])[2],
    }


def import_seconds() -> float:
    code = "import time; start = time.perf_counter(); import matchbook; print(time.perf_counter() - start)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))


def small_calls(frame: Any) -> dict[str, float]:
    rule = {"rule_type": "String", "field": "last_name"}
    document = {"name": "people", "items": [{"scope": "id", "statements": [{"type": "unique"}]}]}
    calls: dict[str, Callable[[], object]] = {
        "link": lambda: mb.link(frame, frame, id="id"),
        "dedupe": lambda: mb.dedupe(frame, id="id"),
        "scrub": lambda: mb.scrub(frame, [rule]),
        "validate": lambda: mb.validate(frame, document),
        "profile": lambda: mb.profile(frame),
        "transform": lambda: mb.transform(frame, [{"eval": [{"key": "normalize(last_name)"}]}]),
    }
    return {name: 1000 * quickest(call, 10) for name, call in calls.items()}


def seconds_to_stop(frame: Any, after: float) -> float:
    """From Ctrl-C to the exception."""
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.perf_counter()
    threading.Timer(after, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        while True:
            mb.dedupe(frame, id="id")
    except KeyboardInterrupt:
        return time.perf_counter() - start - after


def main() -> None:
    args = command_line(__doc__, rows=1_000_000).parse_args()
    figures: dict[str, Any] = {"import_ms": 1000 * import_seconds()}
    with tempfile.TemporaryDirectory() as scratch:
        for job in FILES:
            folder = Path(scratch, job)
            script("make_people.py", job, folder, "--rows", args.rows, "--clients", args.rows // 5, "--seed", args.seed)
            figures[job] = side_by_side(args.binary, job, folder)
        people = read(folder / "records.csv")
    figures["100_rows_ms"] = {"polars": small_calls(people[:100]), "pandas": small_calls(people[:100].to_pandas())}
    figures["ctrl_c_seconds"] = max(seconds_to_stop(people, tenths / 10) for tenths in range(1, 12))
    print(json.dumps(json.loads(json.dumps(figures), parse_float=lambda it: round(float(it), 3)), indent=2))


if __name__ == "__main__":
    main()
