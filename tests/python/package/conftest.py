"""The Python package as its users see it. `make test-python` runs these tests."""

from pathlib import Path
from typing import Any

import pandas as pd
import pytest
from support import CLIENTS, DEATHS


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clients() -> Any:
    return pd.read_csv(CLIENTS).rename(columns={"client_id": "id"})


@pytest.fixture
def deaths() -> Any:
    return pd.read_csv(DEATHS).rename(columns={"death_id": "id"})


@pytest.fixture
def everyone(clients: Any, deaths: Any) -> Any:
    """One table with duplicates."""
    return pd.concat([clients, deaths.drop(columns="death_date")], ignore_index=True)
