"""Input past each limit must be refused by name, and the steps that spill must finish, all within 1 GB.

    python3 tests/stress/limits.py target/release/matchbook --rows 20000000

A refusal must also come within ten seconds. Needs GNU time, and 4 GB of disk.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MOST_MEGABYTES = 1000
MOST_SECONDS = 10
MIB = 1 << 20
DATASETS = {
    "source": {"connector": "upload", "table": "small.csv"},
    "result": {"connector": "upload", "table": "out.csv"},
    "index": {"connector": "elasticsearch", "table": "index"},
}


def recipe(*steps: object, source: str = "small.csv") -> str:
    datasets = DATASETS | {"source": {"connector": "upload", "table": source}}
    recipes = {
        "r": {"input": "source", "output": "result", "steps": steps},
        "load": {"input": "source", "output": "index"},
    }
    return json.dumps({"datasets": datasets, "recipes": recipes})


def write_inputs(upload: Path) -> None:
    (upload / "small.csv").write_text("a\n" + "a" * 60 + "\n")
    (upload / "row.csv").write_text('a,b\n1,"' + "x" * 40 * MIB)
    (upload / "row.json").write_text('[{"a": "' + "x" * 40 * MIB + '"}]')
    (upload / "row.msgpack").write_bytes(b"\x81\xa1a\xdb" + (40 * MIB).to_bytes(4, "big") + b"x" * 40 * MIB)
    (upload / "wide.csv").write_text(",".join(f"c{at}" for at in range(1_000_000)))
    (upload / "wide.jsonl").write_text("".join(f'{{"c{at}": 1}}\n' for at in range(200_000)))
    (upload / "deep.json").write_text('[{"a": ' + "[" * 1_000_000 + "]" * 1_000_000 + "}]")
    row = b"x" * MIB + b"\n"
    (upload / "bomb.csv.gz").write_bytes(gzip.compress(row) * 2000)
    with zipfile.ZipFile(upload / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("[Content_Types].xml", "<Types/>")
        book.writestr("xl/workbook.xml", "<workbook/>")
        book.writestr("xl/worksheets/sheet1.xml", row * 300)
    with zipfile.ZipFile(upload / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rows.csv", row * 300)


def refusals() -> Iterator[tuple[str, str, str]]:
    """Each limit, the YAML that passes it, and words of its refusal."""
    for file in ("row.csv", "row.json", "row.msgpack"):
        yield file, recipe(source=file), "16 MiB"
    yield "wide.csv", recipe(source="wide.csv"), "16384"
    yield "wide.jsonl", recipe(source="wide.jsonl"), "too few keys"
    for file in ("bomb.csv.gz", "bomb.xlsx", "bomb.zip"):
        yield file, recipe(source=file), "500 times"
    yield "deep.json", recipe(source="deep.json"), "recursion limit"
    yield "YAML size", "# " + "x" * 20 * MIB, "16 MiB"
    yield "YAML nesting", "x-a: " + "[" * 100_000 + "]" * 100_000, "limit"
    aliases = "".join(f"x-{at}: &a{at} [{f'*a{at - 1}, ' * 9}]\n" for at in range(1, 30))
    yield "YAML aliases", "x-0: &a0 [x]\n" + aliases, "1000000 values"
    for name, expression, words in [
        ("expression length", "a + " * 100_000 + "a", "200,000 characters"),
        ("expression depth", "(" * 5000 + "a," + ")," * 5000, "100 levels"),
        ("expression steps", "while True: cell = a", "20 million steps"),
        ("expression memory", "cell = a\nwhile True: cell += cell", "128 MB"),
        ("backtracking", r"re.search(r'(\w*)*\1b(?=c)', a)", "backtracks"),
    ]:
        yield name, recipe({"eval": {"b": expression}}), words
    for name, body, words in [
        ("query size", {"query": {"terms": {"a": list(range(200_000))}}}, "100,?000"),
        ("query hits", {"size": 10**9, "query": {"match_all": {}}}, "10,?000"),
        ("query words", {"query": {"match": {"a": " ".join(f"w{at}" for at in range(5000))}}}, "1,?024"),
    ]:
        yield name, recipe({"join": {"type": "elasticsearch", "dataset": "index", "query": body}}), words


def spills(upload: Path, rows: int) -> Iterator[tuple[str, str, int]]:
    """Each step that needs all the rows, its YAML, and the number of rows that it must write."""
    with (upload / "large.csv").open("w") as file:
        file.write("id,name,amount\n")
        file.writelines(f"{at * 7919 % rows:09},client number {at // 2},{at % 997}\n" for at in range(rows))
    uniqueness = {"rule_type": "Uniqueness", "params": {"unique_fields": "name"}}
    yield "sort", recipe({"sort": {"select": "id"}}, source="large.csv"), rows
    yield "groupby", recipe({"groupby": {"select": "name", "agg": {"amount": "sum"}}}, source="large.csv"), rows // 2
    yield "Uniqueness", recipe({"scrub": {"rules": [uniqueness]}}, source="large.csv"), rows // 2


def run(binary: str, root: Path, yaml: str, name: str = "r") -> tuple[str, dict[str, Any]]:
    (root / "conf/main.yml").write_text(yaml)
    started = time.monotonic()
    # A child of this script would start with its memory counted.
    command = ["/usr/bin/time", "--format=%M", "--output", str(root / "peak"), binary, "-C", str(root), "run", name]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    megabytes = int((root / "peak").read_text().split()[-1]) // 1000
    figures = {"status": ended.returncode, "seconds": round(time.monotonic() - started, 1), "megabytes": megabytes}
    return ended.stdout + ended.stderr, figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--rows", type=int, default=20_000_000)
    arguments, failures = parser.parse_args(), 0

    def judge(name: str, said: str, figures: dict[str, Any], is_right: bool) -> None:
        nonlocal failures
        is_right = is_right and figures["megabytes"] < MOST_MEGABYTES
        failures += not is_right
        print(f"{name:20}", figures, "" if is_right else f"FAILED: {said[:300]}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in ("conf", "upload"):
            (root / name).mkdir()
        write_inputs(root / "upload")
        run(arguments.binary, root, recipe(), "load")
        for name, yaml, words in refusals():
            said, figures = run(arguments.binary, root, yaml)
            is_refused = figures["status"] == 2 and re.search(words, said) is not None
            judge(name, said, figures, is_refused and figures["seconds"] < MOST_SECONDS)
        for name, yaml, rows in spills(root / "upload", arguments.rows):
            said, figures = run(arguments.binary, root, yaml)
            judge(name, said, figures, f"{rows} written" in said.replace(",", ""))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
