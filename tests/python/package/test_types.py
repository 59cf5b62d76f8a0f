"""A type checker knows which kind of table comes back. `make lint` runs mypy on this file."""

from typing import Any, assert_type

import matchbook as mb
import polars as pl
from support import CLIENTS


def test_the_kind_of_table_that_comes_back_is_known() -> None:
    frame = pl.read_csv(CLIENTS)
    dicts = frame.to_dicts()
    assert isinstance(assert_type(mb.link(frame, CLIENTS).rows, pl.DataFrame), pl.DataFrame)
    assert isinstance(assert_type(mb.dedupe(frame.lazy()).pairs, pl.LazyFrame), pl.LazyFrame)
    assert isinstance(assert_type(mb.dedupe({"a": frame, "b": frame}).entities(), pl.DataFrame), pl.DataFrame)
    assert isinstance(assert_type(mb.transform(dicts, []).rows, list[dict[str, Any]]), list)
    assert isinstance(assert_type(mb.dedupe(CLIENTS).rows, Any), mb.Table)
