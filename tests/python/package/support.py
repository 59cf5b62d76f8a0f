import json
import os
import subprocess
import sys
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import matchbook as mb
import pandas as pd
import polars as pl
import pyarrow as pa

CHECKOUT = Path(__file__).resolve().parents[3]
CLIENTS = CHECKOUT / "upload/demo_clients.csv"
DEATHS = CHECKOUT / "upload/demo_deaths.csv"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(mb.__file__).parent.parent)}

# Each kind of table, from one of pandas.
KINDS: dict[str, Callable[[Any], Any]] = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "pyarrow": pa.table,
    "batch": pa.RecordBatch.from_pandas,
    "reader": lambda frame: pa.table(frame).to_reader(7),
    "duckdb": duckdb.from_df,
    "dicts": lambda frame: pa.table(frame).to_pylist(),
}


def records(table: Any) -> list[dict[str, Any]]:
    """The rows of any kind of table."""
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pd.DataFrame):
        table = table.reset_index(drop=True)
    return table if isinstance(table, list) else list(pa.table(table).to_pylist())


def as_text(table: Any) -> list[dict[str, str]]:
    return [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in records(table)]


def python(*arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, *arguments], env=ENVIRONMENT, capture_output=True, text=True, **options)


def command(*arguments: str | Path) -> str:
    done = python("-m", "matchbook", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def request(workbench: mb.Workbench, path: str, body: object = None, method: str | None = None) -> Any:
    """Calls the API, with the token of the sign-in link."""
    url = f"{workbench.url.split('/login')[0]}/matchID/api/v0/{path}"
    headers = {"Authorization": f"Bearer {workbench.url.split('token=')[1]}"}
    data = None if body is None else json.dumps(body).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, data, headers, method=method)) as reply:
        return json.load(reply)
