"""Measure what matching promises besides speed and accuracy, on invented people.

    matching.py BINARY [--rows 1000000] [--seed N] [--only growth,increments,...]

`growth` needs memory for ten times the rows, `lookups` needs wrk, and `audits` needs $MATCHBOOK_DATA.
`addresses_beside_a_peer` needs $ADDRESS_PEER_PYTHON, the interpreter that runs peer_addresses.py.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
from make_addresses import HABITS, addresses
from make_traps import three_systems, write
from panel import inputs
from score import read, score
from side_by_side import DATA, HERE, command_line, cost, matching_arguments, script

from server import TOKEN, serving

ANSWERS = 100
AUDITS = 200


def declare(folder: Path, recipes: dict[str, tuple[str, str]]) -> None:
    """Each recipe is an input and one step. It writes `out.csv`."""
    (folder / "conf").mkdir()
    names = {path.stem for path in folder.glob("*.csv")} | {"out"}
    lines = ["connectors: {here: {type: filesystem, directory: .}}", "datasets:"]
    for name in names:
        lines.append(f"  {name}: {{connector: here, table: {name}.csv, sep: ','}}")
    lines.append("recipes:")
    lines += [f"  {name}: {{input: {rows}, output: out, steps: [{step}]}}" for name, (rows, step) in recipes.items()]
    (folder / "conf" / "jobs.yml").write_text("\n".join(lines))


def make_people(job: str, folder: Path, rows: int, seed: int) -> None:
    script("make_people.py", job, folder, "--rows", rows, "--clients", rows // 5, "--seed", seed)


def growth(binary: Path, folder: Path, rows: int, seed: int) -> None:
    for job in ["link", "dedupe"]:
        costs = []
        for size in [rows, 10 * rows]:
            make_people(job, folder / job, size, seed)
            costs.append(cost(folder, binary, *matching_arguments(folder / job, folder / "out.csv"), quiet=True))
        small, large = costs
        print(f"{job}, ten times the rows: {large.seconds:.1f} s, {large.megabytes:.0f} MB", end=", ")
        print(f"{large.seconds / small.seconds:.1f} times as long")
        shutil.rmtree(folder / job)


def increments(binary: Path, folder: Path, rows: int, seed: int) -> None:
    make_people("dedupe", folder, rows, seed)
    records, store = read(folder / "records.csv"), folder / ".matchbook" / "entities"
    records.head(-(rows // 100)).write_csv(folder / "old.csv")
    records.tail(rows // 100).write_csv(folder / "new.csv")
    full, incremental = "dedupe: {id: id, entities: all}", "dedupe: {id: id, entities: all, incremental: true}"
    runs = {"full": ("records", full), "new_rows": ("new", incremental), "all_rows": ("records", incremental)}
    declare(folder, runs | {"first": ("old", full)})
    cost(folder, binary, "run", "first", runs=1)
    before = read(folder / "out.csv")
    shutil.copytree(store, folder / "stored")

    def from_the_store(recipe: str) -> float:
        shutil.rmtree(store)
        shutil.copytree(folder / "stored", store)
        subprocess.run(["sync"], check=True)
        return cost(folder, binary, "run", recipe, runs=1).seconds

    seconds = {}
    for recipe in runs:
        seconds[recipe] = min(from_the_store(recipe) for _ in range(3))
        both = before.join(read(folder / "out.csv"), on="id")
        kept = (
            f", keeps {(both['cluster_id'] == both['cluster_id_right']).sum() / both.height:.3%} of ids"
            if both.height
            else ""
        )
        print(
            f"1% more, {recipe}: {seconds[recipe]:.2f} s, {seconds[recipe] / seconds['full']:.2f} of a full run{kept}"
        )


def lookups(binary: Path, folder: Path, rows: int, seed: int) -> None:
    make_people("link", folder, rows, seed)
    declare(folder, {"train": ("left", "link: {dataset: right, id: id, save_model: people}")})
    cost(folder, binary, "run", "train", runs=1)
    requests = [{"model": "people", "record": record} for record in read(folder / "left.csv").head(20_000).to_dicts()]
    (folder / "bodies").write_text("".join(json.dumps(request) + "\n" for request in requests))
    (folder / "post.lua").write_text(f"""
        local bodies, at = {{}}, 0
        for line in io.lines("bodies") do table.insert(bodies, line) end
        local headers = {{["Content-Type"] = "application/json", Authorization = "Bearer {TOKEN}"}}
        function request() at = at % #bodies + 1; return wrk.format("POST", nil, headers, bodies[at]) end""")
    with serving(binary, folder) as (client, _):
        client.send("POST /datasets/right/match", body=requests[0])
        url = f"{client.address}/matchID/api/v0/datasets/right/match"
        subprocess.run(["wrk", "-t1", "-c8", "-d10s", "--latency", "-s", "post.lua", url], cwd=folder, check=True)


def kinds(binary: Path, folder: Path, rows: int, seed: int) -> None:
    """Three sources, and addresses, each against as many people in plain tables."""
    write(folder / "sources", three_systems(rows * 5 // 9, seed), seed)
    write(folder / "addresses", addresses(HABITS["british"], rows * 5 // 4, seed), seed)
    for kind, job in [("sources", "dedupe"), ("addresses", "link")]:
        make_people(job, folder / job, rows, seed)
        own, people = (
            cost(folder, binary, job, *inputs(folder / name), "--id", "id", "-o", f"{name}.csv", quiet=True)
            for name in [kind, job]
        )
        f1 = score(read(folder / kind / "truth.csv"), read(folder / f"{kind}.csv"))[2]
        print(f"{kind}: {own.seconds:.2f} s, {own.seconds / people.seconds:.2f} times as long as people; F1 {f1:.3f}")


def addresses_beside_a_peer(binary: Path, folder: Path, rows: int, seed: int) -> None:
    """The peer is judged at the match weight that suits the truth best."""
    write(folder, addresses(HABITS["british"], rows // 10, seed), seed)
    ours = cost(folder, binary, *matching_arguments(folder, folder / "ours.csv"), quiet=True)
    peer = cost(folder, os.environ["ADDRESS_PEER_PYTHON"], HERE / "peer_addresses.py", folder, "peer.csv", runs=2)
    truth, theirs = read(folder / "truth.csv"), read(folder / "peer.csv")
    weight = pl.col("match_weight").cast(pl.Float64).fill_null(float("inf"))
    peer_f1 = max(score(truth, theirs.filter(weight >= least))[2] for least in range(-20, 40))
    print(f"addresses: {ours.seconds:.2f} s, F1 {score(truth, read(folder / 'ours.csv'))[2]:.4f}", end="; ")
    print(f"uk-address-matcher: {peer.seconds:.2f} s, F1 {peer_f1:.4f}")


def questions(binary: Path, folder: Path, rows: int, seed: int) -> None:
    make_people("dedupe", folder, rows, seed)
    entity = dict(read(folder / "truth.csv").rows())
    command: list[str | Path] = [binary, *"dedupe records.csv --id id -o out.csv --ask --quiet".split()]
    waits: list[float] = []
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as asking:
        assert asking.stdin and asking.stdout
        for _ in range(ANSWERS):
            start, shown = time.perf_counter(), b""
            while not shown.endswith(b"match: "):
                shown += asking.stdout.read(4096)
            waits.append(time.perf_counter() - start)
            one, other = re.findall(r"\bR\d+\b", shown.decode())[:2]
            asking.stdin.write(b"y\n" if entity[one] == entity[other] else b"n\n")
        asking.communicate(b"q\n")
    print(f"the next question: {1000 * statistics.median(waits[1:]):.0f} ms, {1000 * max(waits[1:]):.0f} ms at worst")


def audits(binary: Path, folder: Path, _rows: int, _seed: int) -> None:
    for name in ["abt_buy", "settlements", "rldata10000"]:
        truth = read(DATA / "linkage" / name / "truth.csv")
        entities = [pl.col(side).replace_strict(truth["id"], truth["entity"]) for side in ["id", "hit_id"]]
        verdict = pl.when(entities[0] == entities[1]).then(pl.lit("same")).otherwise(pl.lit("different"))
        match = [binary, *matching_arguments(DATA / "linkage" / name, folder / "out.csv")]
        cost(folder, *match, "--save-model", "model.json", runs=1, quiet=True)
        precision = score(truth, read(folder / "out.csv"))[0]
        held = 0
        for seed in range(AUDITS):
            audit = ["--model", "model.json", "--audit", "audit.csv", "--audit-seed", seed, "--report", "report.json"]
            cost(folder, *match, *audit, runs=1, quiet=True)
            read(folder / "audit.csv").with_columns(review_verdict=verdict).write_csv(folder / "audit.csv")
            cost(folder, *match, *audit, runs=1, quiet=True)
            interval = json.loads((folder / "report.json").read_text())["audit"]["precision"]
            held += interval["low"] - 1e-9 <= precision <= interval["high"] + 1e-9
            (folder / "audit.csv").unlink()
        print(f"{name}: {held} of {AUDITS} intervals hold the precision of {precision:.4f}")


MEASURES: list[Callable[[Path, Path, int, int], None]] = [
    growth,
    increments,
    lookups,
    kinds,
    addresses_beside_a_peer,
    questions,
    audits,
]

if __name__ == "__main__":
    parser = command_line(__doc__, rows=1_000_000)
    parser.add_argument("--only", default=",".join(measure.__name__ for measure in MEASURES))
    args = parser.parse_args()
    for measure in [measure for measure in MEASURES if measure.__name__ in args.only.split(",")]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(args.binary, Path(scratch), args.rows, args.seed)
