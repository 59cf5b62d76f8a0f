"""Writes every type with pandas, Polars, DuckDB and pyarrow, and finds the same values through matchbook.

exchange_tables.py BINARY
"""

import csv
import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.feather as feather
import pyarrow.parquet as pq

BINARY = Path(sys.argv[1]).resolve()
ID = "123e4567-e89b-12d3-a456-426614174000"
PARIS_MIDNIGHT = datetime(1980, 5, 17, tzinfo=ZoneInfo("Europe/Paris"))
IN_PARIS = "1980-05-17 00:00:00+02:00"
LONG = "1234567890" * 4 + ".05"

Columns = dict[str, list[str]]
# A file or a folder, and the text of each of its cells.
Written = Iterator[tuple[Path, Columns]]


def matchbook(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BINARY, *arguments], capture_output=True, text=True)


def columns_of(*arguments: str | Path) -> Columns:
    done = matchbook("show", *arguments, "-o", "-")
    assert done.returncode == 0, done.stderr
    header, *rows = csv.reader(io.StringIO(done.stdout, newline=""))
    return {name: [row[at] for row in rows] for at, name in enumerate(header)}


def with_a_null(texts: dict[str, str]) -> Columns:
    return {name: [text, ""] for name, text in texts.items()}


def by_pyarrow(folder: Path) -> Written:
    zoned = pa.timestamp("s", "Europe/Paris")
    types: dict[str, tuple[Any, Any, str]] = {
        "null": (pa.null(), None, ""),
        "bool": (pa.bool_(), True, "True"),
        "int8": (pa.int8(), -128, "-128"),
        "int64": (pa.int64(), 2**63 - 1, "9223372036854775807"),
        "uint32": (pa.uint32(), 2**32 - 1, "4294967295"),
        "uint64": (pa.uint64(), 2**64 - 1, "18446744073709551615"),
        "float16": (pa.float16(), 1.5, "1.5"),
        "float32": (pa.float32(), 0.1, "0.1"),
        "float64": (pa.float64(), 1 / 3, "0.3333333333333333"),
        "decimal32": (pa.decimal32(5, 2), Decimal("-1.50"), "-1.50"),
        "decimal128": (pa.decimal128(30, 2), Decimal("12345678901234567890.10"), "12345678901234567890.10"),
        "decimal256": (pa.decimal256(50, 2), Decimal(LONG), LONG),
        "string": (pa.string(), "007 Zoé", "007 Zoé"),
        "large_string": (pa.large_string(), "=1+1 ", "'=1+1 "),
        "string_view": (pa.string_view(), "a", "a"),
        "binary": (pa.binary(), b"\xff\x00", "ff00"),
        "fixed": (pa.binary(2), b"\x01\x02", "0102"),
        "uuid": (pa.uuid(), UUID(ID).bytes, ID),
        "json": (pa.json_(), '{"a": 1}', '{"a": 1}'),
        "date32": (pa.date32(), date(1, 1, 1), "0001-01-01"),
        "date64": (pa.date64(), date(9999, 12, 31), "9999-12-31"),
        "seconds": (pa.timestamp("s"), datetime(1500, 1, 1, 3), "1500-01-01 03:00:00"),
        "nanoseconds": (pa.timestamp("ns"), 1_000_000_001, "1970-01-01 00:00:01.000000001"),
        "utc": (pa.timestamp("us", "UTC"), datetime(2020, 1, 2, 3, tzinfo=UTC), "2020-01-02 03:00:00"),
        "zoned": (zoned, PARIS_MIDNIGHT, IN_PARIS),
        "offset": (pa.timestamp("ms", "-03:30"), 0, "1969-12-31 20:30:00-03:30"),
        "time32": (pa.time32("s"), time(23, 59, 59), "23:59:59"),
        "time64": (pa.time64("us"), time(1, 2, 3, 4), "01:02:03.000004"),
        "duration": (pa.duration("ms"), -timedelta(hours=26, milliseconds=500), "-26:00:00.500000"),
        "category": (pa.dictionary(pa.int8(), pa.string()), "x", "x"),
        "list": (pa.list_(pa.int32()), [1, None], "[1, None]"),
        "large_list": (pa.large_list(zoned), [PARIS_MIDNIGHT], f"['{IN_PARIS}']"),
        "struct": (pa.struct({"a": pa.int8(), "b": pa.string()}), {"a": 1, "b": "x"}, "{'a': 1, 'b': 'x'}"),
        "map": (pa.map_(pa.string(), pa.int8()), [("k", 1)], "{'k': 1}"),
    }
    table = pa.table({name: pa.array([value, None], kind) for name, (kind, value, _) in types.items()})
    expected = with_a_null({name: text for name, (_, _, text) in types.items()})
    for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]:
        pq.write_table(table, folder / f"all.parquet.{codec}", compression=codec)
        yield folder / f"all.parquet.{codec}", expected

    only_in_arrow = {
        "fixed_list": (pa.array([[1, 2], None], pa.list_(pa.int8(), 2)), "[1, 2]"),
        "list_view": (pa.array([[1], None], pa.list_view(pa.int8())), "[1]"),
        "runs": (pa.array(["r", None], pa.run_end_encoded(pa.int32(), pa.string())), "r"),
        "interval": (pa.array([(1, 2, 3_000_000_000), None], pa.month_day_nano_interval()), "P1M2DT3S"),
        "union": (pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [pa.array([7, None])]), "7"),
    }
    for name, (array, text) in only_in_arrow.items():
        table = table.append_column(name, array)
        expected = expected | with_a_null({name: text})
    for codec in ["uncompressed", "lz4", "zstd"]:
        feather.write_feather(table, folder / f"{codec}.feather", compression=codec)
        yield folder / f"{codec}.feather", expected
    with pa.ipc.new_stream(str(folder / "all.arrows"), table.schema) as stream:
        stream.write_table(table)
    yield folder / "all.arrows", expected

    far = datetime(9999, 12, 31, 3)
    spark = pa.table({"until": [far], "nested": [{"times": [far]}], "zoned": pa.array([PARIS_MIDNIGHT], zoned)})
    pq.write_table(spark, folder / "int96.parquet", use_deprecated_int96_timestamps=True)
    nested = "{'times': [datetime.datetime(9999, 12, 31, 3, 0)]}"
    yield folder / "int96.parquet", {"until": ["9999-12-31 03:00:00"], "nested": [nested], "zoned": [IN_PARIS]}

    parts = pa.table({"id": [1, 2, 3], "town": ["Aix/Sète é", "Pau", None], "code": ["01", "02", "02"]})
    ds.write_dataset(
        parts, folder / "parts", format="parquet", partitioning=["code", "town"], partitioning_flavor="hive"
    )
    (folder / "parts" / "_SUCCESS").touch()
    yield folder / "parts", {"id": ["1", "2", "3"], "code": ["01", "02", "02"], "town": ["Aix/Sète é", "Pau", ""]}


def by_pandas(folder: Path) -> Written:
    frequencies = ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s", "ms", "us", "ns"]
    periods = {f"period {unit}": pd.PeriodIndex(["1961-08-05 06:07:08", None], freq=unit) for unit in frequencies}
    others = {
        "Int64": (pd.array([2**53 + 1, None], dtype="Int64"), "9007199254740993"),
        "boolean": (pd.array([False, None], dtype="boolean"), "False"),
        "float": (pd.array([0.5, float("nan")], dtype="float64"), "0.5"),
        "text": (pd.array(["01200", None], dtype="str"), "01200"),
        "category": (pd.Categorical(["b", None]), "b"),
        "zoned": (pd.DatetimeIndex([PARIS_MIDNIGHT, None]), IN_PARIS),
        "timedelta": (pd.TimedeltaIndex(["1 day 00:00:01", None]), "24:00:01"),
        "interval": (pd.arrays.IntervalArray.from_tuples([(1, 2), None]), "{'left': 1.0, 'right': 2.0}"),
    }
    frame = pd.DataFrame(periods | {name: array for name, (array, _) in others.items()})
    texts = {name: str(array[0]) for name, array in periods.items()} | {
        name: text for name, (_, text) in others.items()
    }
    frame.to_parquet(folder / "pandas.parquet.gz", compression="gzip")
    frame.to_feather(folder / "pandas.feather")
    for name in ["pandas.parquet.gz", "pandas.feather"]:
        yield folder / name, with_a_null(texts)

    # pandas stores these ids as a start and a step, and no column.
    indexed = pd.DataFrame(
        {"month": pd.PeriodIndex(["2024-01", "2024-02"], freq="M")}, pd.RangeIndex(7, 2, -3, name="id")
    )
    table = pa.Table.from_pandas(indexed).append_column("key", pa.array([UUID(ID).bytes, None], pa.uuid()))
    columns = {"month": ["2024-01", "2024-02"], "key": [ID, ""]}
    pq.write_table(table, folder / "indexed.parquet")
    feather.write_feather(table, folder / "indexed.feather", chunksize=1)
    for name in ["indexed.parquet", "indexed.feather"]:
        yield folder / name, columns | {"id": ["7", "4"]}
    pq.write_table(table.slice(1), folder / "sliced.parquet")
    yield folder / "sliced.parquet", {name: cells[1:] for name, cells in columns.items()}


def by_polars(folder: Path) -> Written:
    types: dict[str, tuple[Any, Any, str]] = {
        "UInt8": (pl.UInt8, 255, "255"),
        "Float32": (pl.Float32, 0.1, "0.1"),
        "Decimal": (pl.Decimal(10, 3), Decimal("1.250"), "1.250"),
        "String": (pl.String, "a text longer than a view holds", "a text longer than a view holds"),
        "Binary": (pl.Binary, b"\xfe", "fe"),
        "Categorical": (pl.Categorical, "c", "c"),
        "Enum": (pl.Enum(["x", "y"]), "y", "y"),
        "Date": (pl.Date, date(1941, 5, 17), "1941-05-17"),
        "Datetime": (pl.Datetime("us", "Europe/Paris"), PARIS_MIDNIGHT, IN_PARIS),
        "Time": (pl.Time, time(10, 30), "10:30:00"),
        "Duration": (pl.Duration("ns"), timedelta(minutes=90), "01:30:00"),
        "List": (pl.List(pl.String), ["a"], "['a']"),
        "Array": (pl.Array(pl.Int8, 2), [1, 2], "[1, 2]"),
        "Struct": (pl.Struct({"a": pl.Boolean}), {"a": True}, "{'a': True}"),
        "Null": (pl.Null, None, ""),
    }
    frame = pl.DataFrame([pl.Series(name, [value, None], kind) for name, (kind, value, _) in types.items()])
    writers: dict[str, Callable[[Path], object]] = {"polars.pq": frame.write_parquet, "polars.ipc": frame.write_ipc}
    for name, write in writers.items():
        write(folder / name)
        yield folder / name, with_a_null({name: text for name, (_, _, text) in types.items()})


def by_duckdb(folder: Path) -> Written:
    types = {
        "18446744073709551615::UBIGINT": "18446744073709551615",
        "1.5::DECIMAL(4, 2)": "1.50",
        "-1.5::DECIMAL(38, 10)": "-1.5000000000",
        "'inf'::DOUBLE": "inf",
        f"'{ID}'::UUID": ID,
        f"['{ID}'::UUID]": f"['{ID}']",
        "'b'::ENUM('a', 'b')": "b",
        "'[1]'::JSON": "[1]",
        "'9999-12-31'::DATE": "9999-12-31",
        "'infinity'::DATE": "infinity",
        "'-infinity'::TIMESTAMP": "-infinity",
        "'2020-01-02 03:04:05.678'::TIMESTAMP_MS": "2020-01-02 03:04:05.678000",
        "'2020-01-02 03:00:00+01'::TIMESTAMPTZ": "2020-01-02 02:00:00",
        "'24:00:00'::TIME": "24:00:00",
        "INTERVAL '14 months 2 days 1.5 seconds'": "P14M2DT1.5S",
        "{'wait': INTERVAL '1 month'}": "{'wait': 'P1M0DT0S'}",
        "MAP {1: 'a'}": "{1: 'a'}",
    }
    cells = ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(types))
    duckdb.sql(f"COPY (SELECT {cells}) TO '{folder}/duckdb.parquet'")
    yield folder / "duckdb.parquet", {f"c{at}": [text] for at, text in enumerate(types.values())}
    duckdb.sql(
        f"COPY (FROM (VALUES (1, 2024), (2, NULL)) t(id, year)) TO '{folder}/years' (FORMAT parquet, PARTITION_BY year)"
    )
    yield folder / "years", {"id": ["1", "2"], "year": ["2024", ""]}

    variants = {
        "{'a': 1, 'b': ['x', NULL]}": "{'a': 1, 'b': ['x', None]}",
        "{'a': 'one', 'c': {'d': true}}": "{'a': 'one', 'c': {'d': True}}",
        "{'a': 2}": "{'a': 2}",
        "range(300)": str(list(range(300))),
        "NULL": "",
        "false": "False",
        "(-7)::TINYINT": "-7",
        "(-300)::SMALLINT": "-300",
        "2199023255552": "2199023255552",
        "0.1::FLOAT": "0.1",
        "0.1::DOUBLE": "0.1",
        "-1.50": "-1.50",
        "1.5::DECIMAL(15, 2)": "1.50",
        "1.5::DECIMAL(30, 2)": "1.50",
        "'Zoé'": "Zoé",
        "repeat('z', 70)": "z" * 70,
        f"'{ID}'::UUID": ID,
        "DATE '1941-05-17'": "1941-05-17",
        "TIME '10:30:00'": "10:30:00",
        "TIMESTAMP '2020-01-02 03:04:05'": "2020-01-02 03:04:05",
        "TIMESTAMP_NS '2020-01-02 03:04:05.000000001'": "2020-01-02 03:04:05.000000001",
    }
    rows = ", ".join(f"({at}, ({sql})::VARIANT)" for at, sql in enumerate(variants))
    ids = [str(at) for at in range(len(variants))]
    for name, shredding in {"objects": "STRUCT(a INTEGER, b VARCHAR[])", "flags": "BOOLEAN"}.items():
        duckdb.sql(
            f"COPY (FROM (VALUES {rows}) t(id, v)) TO '{folder}/{name}.parquet' (SHREDDING {{v: '{shredding}'}})"
        )
        yield folder / f"{name}.parquet", {"id": ids, "v": list(variants.values())}


def they_read_what_we_write(folder: Path) -> None:
    table = pa.table(
        {
            "whole": [2**63 - 1, None],
            "float": [0.1, None],
            "decimal": pa.array([Decimal("1.50"), None], pa.decimal128(38, 2)),
            "flag": [True, None],
            "text": ["=007", ""],
            "day": [date(1, 1, 1), None],
            "far": [datetime(9999, 12, 31, 3), None],
            "fine": pa.array([1_000_000_001, None], pa.timestamp("ns")),
            "list": [[1, None], None],
        }
    )
    pq.write_table(table, folder / "in.parquet")
    for name in ["out.parquet", "out.parquet.gzip", "out.feather", "out.arrows"]:
        assert matchbook("show", folder / "in.parquet", "-o", folder / name).returncode == 0
    readings = {
        "pyarrow": pq.read_table(folder / "out.parquet.gzip"),
        "pyarrow, from a stream": pa.ipc.open_stream(str(folder / "out.arrows")).read_all(),
        "pandas": pa.Table.from_pandas(pd.read_feather(folder / "out.feather", dtype_backend="pyarrow")),
        "Polars": pl.read_ipc(folder / "out.feather").to_arrow(),
        "DuckDB": pa.table(duckdb.sql(f"FROM '{folder}/out.parquet'")),
    }
    for reader, found in readings.items():
        assert found.to_pylist() == table.to_pylist(), f"{reader} reads {found.to_pylist()}"


def an_unselected_column_is_not_read(folder: Path) -> None:
    table = pa.table({"id": [1], "beyond": pa.array([2**30], pa.date32())})
    (folder / "conf").mkdir()
    (folder / "upload").mkdir()
    for name, write in [("t.parquet", pq.write_table), ("t.arrow", feather.write_feather)]:
        write(table, folder / "upload" / name)
        (folder / "conf" / "t.yml").write_text(f"datasets: {{t: {{connector: upload, table: {name}, select: [ID]}}}}")
        assert columns_of("t", "-C", folder) == {"id": ["1"]}
        assert "column `beyond`" in matchbook("show", folder / "upload" / name).stderr


def main() -> int:
    differences = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [file for write in [by_pyarrow, by_pandas, by_polars, by_duckdb] for file in write(folder)]
        for path, expected in files:
            found = columns_of(path)
            wrong = [name for name in expected | found if found.get(name) != expected.get(name)]
            differences += [f"{path.name}, {name}: {found.get(name)} is not {expected.get(name)}" for name in wrong]
        they_read_what_we_write(folder)
        an_unselected_column_is_not_read(folder)
    print(*differences, f"{len(files)} files, {len(differences)} differences", sep="\n")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
