"""Every kind of table goes in, and comes back as it was."""

import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import duckdb
import matchbook as mb
import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import KINDS, as_text, command, python, records

NUMBER = [{"eval": [{"number": "1"}]}]
REVERSE = [{"sort": {"by": "row", "descending": "row"}}]
MOMENTS = [datetime(1980, 5, 17, 1, 2, 3), None, datetime(2020, 1, 1)]


def every_arrow_type() -> Any:
    texts = ["Zoé", None, "a text that is too long for a view"]
    lists = [[1, None], None, []]
    numbers = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.float32()]
    decimals = [pa.decimal32(5, 2), pa.decimal64(12, 2), pa.decimal128(20, 2), pa.decimal256(50, 2)]
    cells: list[tuple[list[Any], list[Any]]] = [
        ([None] * 3, [pa.null()]),
        ([True, None, False], [pa.bool_()]),
        ([1, None, 3], numbers),
        ([2**64 - 1, None, 0], [pa.uint64()]),
        ([0.1, None, float("inf")], [pa.float64()]),
        ([Decimal("1.50"), None, Decimal("-2")], decimals),
        (texts, [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string(), True)]),
        ([b"\xff\x00", None, b"ab"], [pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2)]),
        ([date(1950, 3, 2), None, date(2000, 1, 1)], [pa.date32(), pa.date64()]),
        ([time(1, 2, 3), None, time(23)], [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")]),
        (MOMENTS, [pa.timestamp("s"), pa.timestamp("ns", "UTC"), pa.timestamp("ms", "Europe/Paris")]),
        ([timedelta(days=1), None, timedelta(0)], [pa.duration("s"), pa.duration("ns")]),
        ([(1, 2, 3), None, (0, 0, 0)], [pa.month_day_nano_interval()]),
        (lists, [pa.list_(pa.int8()), pa.large_list(pa.int8()), pa.list_view(pa.int8())]),
        ([[1, 2], None, [3, 4]], [pa.list_(pa.int8(), 2)]),
        ([{"a": 1, "b": ["x"]}, None, {"a": None, "b": []}], [pa.struct({"a": pa.int8(), "b": pa.list_(pa.utf8())})]),
        ([[("k", 1)], None, []], [pa.map_(pa.string(), pa.int8())]),
        ([UUID(int=1).bytes, None, UUID(int=2).bytes], [pa.uuid()]),
        (texts, [pa.run_end_encoded(pa.int16(), pa.string())]),
    ]
    columns = {str(own_type): pa.array(values, own_type) for values, types in cells for own_type in types}
    parts = [pa.array([1, 2, 3]), pa.array(["a", "b", "c"])]
    columns["union"] = pa.UnionArray.from_sparse(pa.array([0, 1, 0], pa.int8()), parts)
    return pa.table({"row": [0, 1, 2], **columns})


def every_dtype() -> Any:
    return pd.DataFrame(
        {
            "row": [0, 1, 2],
            "small": np.array([1, 2, 3], np.int8),
            "nullable": pd.array([2**60 + 1, None, 3], "Int64"),
            "float": np.array([0.1, np.nan, 3], np.float32),
            "flag": [True, False, True],
            "str": ["a", None, "Zoe\u0301"],
            "string": pd.array(["a", None, "c"], "string[python]"),
            "object": pd.Series(["a", None, "c"], dtype=object),
            "mixed": pd.Series([1, "one", 1.5], dtype=object),
            "category": pd.Categorical(["b", None, "a"], ["b", "a", "unused"], ordered=True),
            "moment": pd.to_datetime(MOMENTS),
            "zoned": pd.to_datetime(MOMENTS).tz_localize("Europe/Paris"),
            "day": [date(1950, 3, 2), None, date(2000, 1, 1)],
            "span": pd.to_timedelta([1, None, 3], unit="D"),
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "interval": pd.interval_range(0, 3),
            "lists": [[1], [], [2, 3]],
            7: [1, 2, 3],
        }
    ).set_axis(["x", "y", "x"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_gives_the_rows_of_the_command_line_and_keeps_its_kind(kind: str, clients: Any, deaths: Any) -> None:
    clients.to_csv("clients.csv", index=False)
    deaths.to_csv("deaths.csv", index=False)
    command("link", "clients.csv", "deaths.csv", "--id", "id", "-o", "matches.csv")
    left = KINDS[kind](clients)
    rows = mb.link(left, KINDS[kind](deaths), id="id").rows
    assert type(rows) is type(left)
    assert as_text(rows) == as_text(mb.File("matches.csv").read())


def test_typed_columns_match_as_they_do_from_parquet(everyone: Any) -> None:
    typed = everyone.assign(
        id=np.arange(len(everyone), dtype=np.int32),
        birth_date=pd.to_datetime(everyone.birth_date, dayfirst=True),
        birth_town=everyone.birth_town.astype("category"),
    )
    typed.to_parquet("everyone.parquet")
    command("dedupe", "everyone.parquet", "--id", "id", "-o", "clusters.parquet")
    rows = mb.dedupe(typed, id="id").rows
    assert records(rows) == pq.read_table("clusters.parquet").to_pylist()
    assert rows.cluster_size.max() > 1 and rows.cluster_id.dtype == np.int32


def test_arrow_types_survive_whether_rows_stay_or_move() -> None:
    table = every_arrow_type()
    assert mb.transform(table, NUMBER).rows.drop_columns("number").equals(table)
    moved = mb.transform(table, REVERSE).rows
    moved.validate(full=True)
    assert moved.schema == table.schema and moved.to_pylist() == table.to_pylist()[::-1]


def test_any_slices_and_chunks_of_arrow_give_their_own_cells() -> None:
    table = every_arrow_type()
    chance = random.Random(1)
    for _ in range(20):
        parts = [table.slice(chance.randrange(4), chance.randrange(4)) for _ in range(chance.randrange(1, 4))]
        cut = pa.concat_tables(parts)
        rows = mb.transform(cut, []).rows
        rows.validate(full=True)
        assert rows.schema == cut.schema and rows.to_pylist() == cut.to_pylist()


def test_polars_types_survive() -> None:
    frame = pl.DataFrame(
        {
            "row": pl.Series([0, 1, 2], dtype=pl.UInt8),
            "enum": pl.Series(["b", None, "a"], dtype=pl.Enum(["b", "a", "unused"])),
            "category": pl.Series(["b", None, "a"], dtype=pl.Categorical),
            "zoned": pl.Series(MOMENTS).dt.replace_time_zone("Asia/Tokyo"),
            "decimal": pl.Series([Decimal("1.5"), None, Decimal(2)], dtype=pl.Decimal(9, 3)),
            "struct": [{"a": 1}, None, {"a": None}],
            "array": pl.Series([[1, 2], None, [3, 4]], dtype=pl.Array(pl.Int16, 2)),
            "nothing": [None] * 3,
            "nan": [float("nan"), None, 1.0],
        }
    )
    polars.testing.assert_frame_equal(mb.transform(frame, REVERSE).rows, frame.reverse())
    polars.testing.assert_frame_equal(mb.transform(frame[1:], []).rows, frame[1:])


def test_duckdb_keeps_its_types_and_its_connection() -> None:
    connection = duckdb.connect()
    relation = connection.sql("""
        select range::tinyint as row, uuid '123e4567-e89b-12d3-a456-426614174000' as "an.""id",
            'b'::enum('a', 'b') as choice, 1.5::decimal(5, 2) as amount, 5::hugeint as huge, '[1]'::json as json
        from range(3)""")
    rows = mb.transform(relation, REVERSE).rows
    assert (rows.columns, rows.types) == (relation.columns, relation.types)
    assert rows.fetchall() == relation.fetchall()[::-1]
    again = mb.transform(rows, NUMBER).rows
    assert len(again.set_alias("a").join(relation.set_alias("b"), "row").fetchall()) == 3
    assert rows.fetchall() == relation.fetchall()[::-1]


def test_pandas_dtypes_labels_and_index_survive() -> None:
    frame = every_dtype()
    pd.testing.assert_frame_equal(mb.transform(frame, NUMBER).rows.drop(columns="number"), frame)
    pd.testing.assert_frame_equal(mb.transform(frame, REVERSE).rows, frame[::-1])
    pd.testing.assert_frame_equal(mb.transform(frame[:0], []).rows, frame[:0])


def test_a_named_index_is_a_column_to_the_steps_and_an_index_again_after(clients: Any, deaths: Any) -> None:
    indexed = clients.set_index(["id", "birth_town"])
    rows = mb.link(indexed, deaths.set_index("id"), id="id").rows
    assert rows.index.equals(indexed.index) and "id" not in rows.columns
    assert rows.hit_id.tolist() == mb.link(clients, deaths, id="id").rows.hit_id.tolist()
    changed = mb.transform(indexed, [{"eval": [{"id": "id.lower()"}]}]).rows
    assert changed.index.equals(indexed.index) and changed["id"].iloc[0] == "c0001"


@pytest.mark.parametrize(
    "step",
    [
        {"groupby": {"select": ["town"], "agg": {"name": "count"}}},
        {"merge": {"by": "town"}},
        {"pivot": {"by": "town", "names": "name", "values": "age"}},
    ],
)
def test_a_row_that_is_made_of_several_has_no_label_of_theirs(step: dict[str, Any]) -> None:
    frame = pd.DataFrame({"town": ["Pau", "Pau", "Gap"], "name": list("abc"), "age": [1, 2, 3]}, index=list("xyz"))
    assert mb.transform(frame, [step]).rows.index.tolist() == [0, 1]


def test_each_of_many_hits_has_the_label_of_its_row(clients: Any, deaths: Any) -> None:
    labelled = clients.set_axis("row " + clients.id.rename(None))
    twice = pd.concat([deaths, deaths.assign(id=deaths.id + "b")])
    rows = mb.link(labelled, twice, id="id", matches="many").rows
    assert len(rows) > len(clients) and (rows.index == "row " + rows.id).all()


def test_the_columns_of_hits_keep_their_types_and_long_ids_their_digits(clients: Any, deaths: Any) -> None:
    register = deaths.assign(id=2**60 + np.arange(len(deaths)), birth_town=deaths.birth_town.astype("category"))
    rows = mb.link(clients, register, id="id").rows
    assert rows.hit_birth_town.dtype == register.birth_town.dtype
    assert rows.hit_id.dtype == rows.candidate_id.dtype == "Int64"
    hits = rows.dropna(subset="hit_id")
    assert hits.hit_last_name.tolist() == register.set_index("id").last_name[hits.hit_id].tolist() != []


def test_a_changed_column_has_the_type_of_its_new_values() -> None:
    frame = pl.DataFrame({"a": [1, 2], "b": [1, 2]}, schema={"a": pl.Int8, "b": pl.Int8})
    rows = mb.transform(frame, [{"eval": [{"a": "a * 1000"}, {"b": "float(b)"}]}]).rows
    polars.testing.assert_frame_equal(rows, pl.DataFrame({"a": [1000, 2000], "b": [1.0, 2.0]}))


@pytest.mark.filterwarnings("ignore:.*has no rows")
@pytest.mark.parametrize("count", [0, 3])
def test_probabilities_are_numbers_even_when_nothing_matches(count: int, clients: Any, deaths: Any) -> None:
    rows = mb.link(pl.from_pandas(clients[:count]), pl.from_pandas(deaths[:0]), id="id").rows
    assert len(rows) == count and rows["match_probability"].dtype == pl.Float64


def test_several_sources_keep_their_own_columns_and_labels(clients: Any, deaths: Any) -> None:
    deaths = deaths.assign(code=np.int16(7)).set_axis(deaths.index + 1000)
    rows = mb.dedupe({"crm": clients, "register": deaths}, id="id").rows
    assert rows.index.tolist() == [*clients.index, *deaths.index]
    assert rows.code.dtype == "Int16" and rows.code.isna().tolist() == (rows.match_source == "crm").tolist()


def test_dicts_keep_their_values() -> None:
    row = {
        "int": 2**62,
        "flag": True,
        "float": 0.5,
        "decimal": Decimal("1.50"),
        "day": date(1950, 3, 2),
        "moment": datetime(2020, 1, 2, 3, 4, 5, 6),
        "clock": time(1, 2),
        "nested": {"a": [1, "b"]},
    }
    assert mb.transform([row, {"other": "x"}], []).rows == [row | {"other": None}, dict.fromkeys(row) | {"other": "x"}]
    assert mb.transform([{"utc": datetime(2020, 1, 2, tzinfo=timezone.utc)}], []).rows == [
        {"utc": datetime(2020, 1, 2)}
    ]


def test_files_give_a_table_or_the_kind_of_the_other_side(clients: Any, deaths: Any) -> None:
    clients.to_csv("clients.txt", sep="|", index=False, encoding="windows-1252")
    deaths.to_csv("deaths.csv", index=False)
    file = mb.File("clients.txt", sep="|", encoding="windows-1252", type="csv")
    expected = as_text(mb.link(clients, deaths, id="id").rows)
    table = mb.link(file, Path("deaths.csv"), id="id").rows
    assert isinstance(table, mb.Table) and len(table) == len(clients)
    for form in [table.to_pandas(), table.to_polars(), table.to_arrow(), table.to_dicts()]:
        assert as_text(form) == expected
    table.write("matches.xlsx")
    assert as_text(mb.File("matches.xlsx").read()) == expected
    assert isinstance(mb.link(file, pl.from_pandas(deaths)).rows, pl.DataFrame)


@pytest.mark.parametrize("library", ["pandas", "polars", "duckdb"])
def test_no_library_needs_pyarrow(library: str, clients: Any, deaths: Any) -> None:
    clients.to_csv("clients.csv", index=False)
    deaths.to_csv("deaths.csv", index=False)
    script = f"""
import sys
sys.modules["pyarrow"] = None
import {library} as library, matchbook as mb
left = library.read_csv("clients.csv")
rows = mb.link(left, library.read_csv("deaths.csv"), id="id").rows
assert type(rows) is type(left)
(getattr(rows, "write_csv", None) or rows.to_csv)("matches.csv")
"""
    done = python("-c", script)
    assert done.returncode == 0, done.stderr
    expected = mb.link(clients, deaths, id="id").rows
    assert pd.read_csv("matches.csv").hit_id.tolist() == expected.hit_id.tolist()


def test_bad_tables_are_refused_in_words(clients: Any) -> None:
    with pytest.raises(TypeError, match="`right` is a dict"):
        mb.link(clients, {"id": [1]})
    with pytest.raises(mb.InvalidError, match="not a single column"):
        mb.dedupe(clients.id)
    with pytest.raises(mb.InvalidError, match="two columns have the same name"):
        mb.dedupe(clients[["id", "id"]])
    with pytest.raises(mb.InvalidError, match="`wide` has a type that Arrow does not define"):
        mb.dedupe(pl.DataFrame({"wide": [1]}, schema={"wide": pl.Int128}))
    with pytest.raises(mb.InvalidError, match="column `bytes`.*UTF"):
        mb.dedupe(pa.table({"bytes": pa.array([b"\xff"]).view(pa.string())}))
    with pytest.raises(TypeError, match="holds Python objects"):
        mb.dedupe(pl.DataFrame({"thing": [object()]}))
    with pytest.raises(mb.NotFoundError, match="there is no file"):
        mb.dedupe("absent.csv")
    endless: list[object] = []
    endless.append(endless)
    with pytest.raises(ValueError, match="nested"):
        mb.dedupe([{"cell": endless}])


def test_a_stream_that_fails_half_way_gives_no_result() -> None:
    def batches() -> Any:
        yield pa.record_batch({"a": [1]})
        raise OSError("the line dropped")

    with pytest.raises(mb.InvalidError, match="the line dropped"):
        mb.dedupe(pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()))


def test_borrowed_memory_is_given_back() -> None:
    before = pa.total_allocated_bytes()
    result = mb.transform(pa.table({"a": pa.array(map(str, range(5000)))}), NUMBER)
    assert pa.total_allocated_bytes() > before
    del result
    assert pa.total_allocated_bytes() == before
