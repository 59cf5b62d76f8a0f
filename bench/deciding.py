"""Time how soon a decision and a new threshold are in a match's result, and fail if either is over its budget.

    deciding.py BINARY [--rows 1000000] [--seed N]

The guide's own routes make two matches of invented people: a link with that many rows in each file, and the
duplicates of one such file. A change is timed from its request until the server has given the new counts and the
first page of the new rows. The figures with no budget are of screens that read every row or pair again.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from side_by_side import command_line, script

from server import Client, serving

DECISIONS = 21
THRESHOLDS = [0.9, 0.3, 0.7]
DECISION_BUDGET_MS = 100
THRESHOLD_BUDGET_MS = 1000
# As the workbench asks for them.
PAGE_ROWS = 200

# What was timed, each time in milliseconds, and the budget of their median.
Timing = tuple[str, list[float], int | None]


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


class Match:
    def __init__(self, client: Client, name: str, files: list[str]) -> None:
        self.client = client
        self.name = name
        client.wait(client.guide(name, files))
        self.result: dict[str, Any] = {}
        self.rows: list[dict[str, str | None]] = []

    def page(self, view: dict[str, object] | None = None) -> list[dict[str, str | None]]:
        source = {"result": {"recipe": self.name, "numbered": True}}
        page = self.client.send("POST /rows", body={"source": source, "view": view, "limit": PAGE_ROWS})
        return [dict(zip(page["columns"], row, strict=True)) for row in page["rows"]]

    def refresh(self) -> None:
        self.result = self.client.send("GET /matches/{recipe}", self.name)["result"]
        if self.result is None:
            sys.exit(f"{self.name} does not fit in the server's memory")
        self.rows = self.page()

    def refusal(self, row: int) -> dict[str, object]:
        """The decision that parts a row from its match."""
        found = self.client.send("POST /matches/{recipe}/candidates", self.name, body={"row": row})
        return {"version": found["version"], "row": row, "hit": found["pairs"][0]["hit"], "verdict": "different"}

    def decide(self, row: int, decision: dict[str, object]) -> None:
        before = self.rows[row]
        self.client.send("POST /matches/{recipe}/decisions", self.name, body=decision)
        self.refresh()
        if self.rows[row] == before:
            sys.exit(f"{self.name}: the decision on row {row} is not in the result")

    def set_threshold(self, threshold: float) -> None:
        self.client.send("PUT /matches/{recipe}/settings", self.name, body={"threshold": threshold})
        self.refresh()
        if self.result["threshold"] != threshold:
            sys.exit(f"{self.name}: the threshold {threshold} is not in the result")

    def next_sure_row(self) -> int:
        """Of the first page. In a cluster of three, a refusal might leave that row as it was."""
        pairs = (at for at, row in enumerate(self.rows) if row.get("cluster_size", "2") == "2")
        return next(at for at in pairs if self.rows[at]["match_status"] == "sure")

    def review_next(self) -> None:
        route = "/datasets/{dataset}/review"
        dataset = f"{self.name}_review"
        for pair in self.client.send(f"POST {route}/next", dataset, body={"count": 1}):
            self.client.send(f"POST {route}/decisions", dataset, body=[{"key": pair["key"], "verdict": "different"}])
        self.client.send(f"GET {route}/statistics", dataset)


def timings(match: Match) -> Iterator[Timing]:
    yield "First opening after the run", [milliseconds(match.refresh)], None
    times = []
    for _ in range(DECISIONS):
        row = match.next_sure_row()
        times.append(milliseconds(partial(match.decide, row, match.refusal(row))))
    yield "A decision", times, DECISION_BUDGET_MS
    times = [milliseconds(partial(match.set_threshold, threshold)) for threshold in THRESHOLDS]
    yield "A new threshold", times, THRESHOLD_BUDGET_MS
    times = [milliseconds(match.review_next) for _ in range(DECISIONS)]
    yield "A pair under review, its decision and the statistics", times, None
    doubtful: dict[str, object] = {"conditions": {"match_status": {"equals": "doubtful"}}}
    yield "The doubtful rows, after a decision", [milliseconds(partial(match.page, doubtful))], None
    if "cluster_id" in match.rows[0]:
        by_cluster = partial(match.page, {"sort": "cluster_id"})
        yield "The rows by cluster, as the workbench first sorts them", [milliseconds(by_cluster)], None


def main() -> None:
    args = command_line(__doc__, rows=1_000_000).parse_args()
    is_over = False
    print("| Match | What | Median, ms | Slowest, ms | Budget, ms |\n| --- | --- | --- | --- | --- |")
    for job, files in [("link", ["left.csv", "right.csv"]), ("dedupe", ["records.csv"])]:
        with tempfile.TemporaryDirectory() as scratch:
            sizes = ["--rows", args.rows, "--clients", args.rows]
            script("make_people.py", job, Path(scratch, "upload"), *sizes, "--seed", args.seed)
            with serving(args.binary, Path(scratch)) as (client, _):
                for what, times, budget in timings(Match(client, "people", files)):
                    median = statistics.median(times)
                    print(f"| `{job}` | {what} | {median:.0f} | {max(times):.0f} | {budget or ''} |", flush=True)
                    is_over |= budget is not None and median > budget
    sys.exit(is_over)


if __name__ == "__main__":
    main()
