"""`matchbook.spark` on a cluster of two executor processes. `make test-spark` runs these tests."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession

CHECKOUT = Path(__file__).parents[3]
PEOPLE = 6000


@pytest.fixture(scope="session")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    scratch = tmp_path_factory.mktemp("spark")
    os.environ.update(
        SPARK_HOME=pyspark.__path__[0],
        SPARK_LOCAL_IP="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
        PYTHONPATH=str(CHECKOUT / "python"),
    )
    settings: dict[str, str | int | float | bool | None] = {
        "spark.local.dir": str(scratch),
        "spark.sql.warehouse.dir": str(scratch / "tables"),
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.locality.wait": 0,
    }
    session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def people(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folders `link` and `dedupe`, of invented people."""
    folder = tmp_path_factory.mktemp("people")
    for job in ["link", "dedupe"]:
        sizes = ["--rows", str(PEOPLE), "--clients", str(PEOPLE // 4), "--seed", "3"]
        subprocess.run([sys.executable, CHECKOUT / "bench" / "make_people.py", job, folder / job, *sizes], check=True)
    return folder
