"""Time every step and format against plainly copying the same rows, and rank them, worst first.

    sweep.py BINARY [--rows 200000] [--seed 1] [--only TEXT]

`cost` is the job's time over the copy's. `growth` is its time on all the rows over its time on a
tenth of them: much above 10, something grows faster than the job does.
"""

import argparse
import json
import tempfile
from pathlib import Path

import polars as pl
from make_orders import orders
from side_by_side import cost

RULE = "scrub: {rules: [{rule_type: %s, field: %s, params: {%s}}]}"
STEPS = {
    "map": "map: {copy: customer, both: [customer, email]}",
    "rename": "rename: {name: customer}",
    "keep": "keep: {where: country == 'France'}",
    "eval text": 'eval: [x: \'customer.lower().replace(" ", "-")[:8]\']',
    "eval numbers": "eval: [x: 'round(float_val(amount) * 1.2, 2)']",
    "eval f-string": "eval: [x: 'f\"{customer:>20} {len(email)}\"']",
    "eval comprehension": "eval: [x: '[word[0] for word in customer.split() if word]']",
    "eval normalize": "eval: [x: tokenize(normalize(address))]",
    "eval jw": "eval: [x: 'jw(customer, email)']",
    "eval levenshtein": "eval: [x: 'levenshtein_norm(customer, email)']",
    "eval sha1": "eval: [x: sha1(row)]",
    "eval re": 'eval: [x: \'re.sub(r"\\d+", "", email)\']',
    "replace": "replace: {select: [address], regex: ['\\d+': N]}",
    "normalize": "normalize: {select: [customer, address]}",
    "ngram": "ngram: {select: [customer]}",
    "parsedate": "parsedate: {select: [ordered_at], format: '%Y-%m-%d %H:%M:%S'}",
    "fillna": "fillna: [batch: march]",
    "nest": "nest: {select: [customer, email]}",
    "unfold": "eval: [x: customer.split()]\nunfold: {select: [x]}",
    "unnest": 'eval: [x: \'{"a": customer, "b": email}\']\nunnest: {select: [x]}',
    "sort": "sort: {select: [customer]}",
    "groupby few": "groupby: {select: [country], agg: {email: nunique}}",
    "groupby many": "groupby: {select: [customer], transform: [amount: count]}",
    "shuffle": "shuffle: {}",
    "clique": "clique: {select: [order_id, customer]}",
    "join strict": "join: {dataset: orders, strict: {order_id: order_id}, select: {other: email}}",
    "join fuzzy": "eval: [x: order_id + 'x']\njoin: {dataset: orders, fuzzy: {x: order_id}, select: {other: email}}",
    "scrub string": RULE % ("String", "email", "regex: '.+@.+'"),
    "scrub number": RULE % ("Number", "amount", "decimal_places: 1"),
    "scrub date": RULE % ("Date", "ordered_at", "date_format: '%Y-%m-%d %H:%M:%S'"),
    "scrub unique": RULE % ("String", "order_id", "is_unique: true"),
    "scrub hash": RULE % ("String", "email", "hash: true, salt: pepper"),
    "schema": "schema: {columns: {order_id: {}, customer: {}, amount: {type: float}}}",
    "dedupe": "dedupe: {id: order_id}",
}
ENDINGS = ["csv.gz", "csv.zst", "zip", "json", "jsonl", "msgpack", "parquet", "xlsx"]


def prepare(folder: Path, table: pl.DataFrame) -> dict[str, list[str]]:
    """Writes the inputs and the recipes; gives each job's arguments."""
    (folder / "conf").mkdir(parents=True)
    table.write_csv(folder / "orders.csv")
    table.write_csv(folder / "quoted.csv", quote_style="always")
    # The same number of cells, in 500 columns.
    short = table.head(len(table) * table.width // 500)
    short.select(short[:, at % short.width].alias(f"c{at}") for at in range(500)).write_csv(folder / "wide.csv")
    yaml = "connectors: {here: {type: filesystem, directory: .}}\ndatasets:\n"
    yaml += "  orders: {connector: here, table: orders.csv}\n  out: {connector: here, table: out.csv}\nrecipes:\n"
    for name, steps in STEPS.items():
        yaml += f"  {json.dumps('job ' + name)}:\n    input: orders\n    output: out\n    steps:\n"
        yaml += "".join(f"      - {step}\n" for step in steps.split("\n"))
    (folder / "conf" / "sweep.yml").write_text(yaml)
    jobs = {name: ["run", f"job {name}"] for name in STEPS}
    for ending in ENDINGS:
        jobs[f"write {ending}"] = ["show", "orders.csv", "-o", f"copy.{ending}"]
        jobs[f"read {ending}"] = ["show", f"copy.{ending}", "-o", "out.csv"]
    jobs |= {f"read {shape} csv": ["show", f"{shape}.csv", "-o", "out.csv"] for shape in ["quoted", "wide"]}
    return jobs | {"profile": ["profile", "orders.csv"], "copy": ["show", "orders.csv", "-o", "out.csv"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="the jobs whose name holds this text")
    args = parser.parse_args()
    seconds: dict[str, list[float]] = {}
    everything = orders(args.rows, args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        for rows in [100, args.rows // 10, args.rows]:
            place = Path(scratch) / str(rows)
            for job, arguments in prepare(place, everything.head(rows)).items():
                if args.only in job or job == "copy":
                    taken = cost(place, args.binary.resolve(), *arguments, runs=2, quiet=True)
                    seconds.setdefault(job, []).append(taken.seconds)
    print("| Job | 100 rows | Rows a second | Cost | Growth |\n| --- | --- | --- | --- | --- |")
    for job, (small, tenth, full) in sorted(seconds.items(), key=lambda item: -item[1][2]):
        figures = f"{args.rows / full:,.0f} | {full / seconds['copy'][2]:.1f} | {full / tenth:.0f}"
        print(f"| {job} | {1000 * small:.0f} ms | {figures} |")
