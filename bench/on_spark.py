"""Match invented people on a local Spark cluster of two executor processes, beside one machine and Splink.

    on_spark.py BINARY [--rows 1000000] [--seed N] [--job dedupe] [--splink] [--folder DIR]

It needs the Python package and pyspark. `--folder` matches a labelled set instead, in shards of `--shard-rows`.
Memory is the peak of the proportional set sizes: of the driver, and of each executor with its Python workers.
"""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psutil
import pyspark
from pyspark.sql import DataFrame, SparkSession
from score import read, score
from side_by_side import command_line, cost, matching_arguments, script

EXECUTOR_HEAP_MB = 600
DRIVER_HEAP_MB = 512
PEER_HEAP_MB = 6000
SECONDS_BETWEEN_READINGS = 1


@dataclass
class Usage:
    seconds: float = 0
    driver_mb: float = 0
    executor_mb: float = 0


def session(scratch: Path, executor_mb: int, driver_mb: int, **settings: str) -> SparkSession:
    os.environ.update(SPARK_HOME=pyspark.__path__[0], PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    os.environ["SPARK_WORKER_DIR"] = str(scratch / "work")
    builder = SparkSession.builder.master(f"local-cluster[2,1,{executor_mb}]")
    builder.config("spark.executor.memory", f"{executor_mb}m").config("spark.driver.memory", f"{driver_mb}m")
    builder.config("spark.local.dir", str(scratch)).config("spark.sql.warehouse.dir", str(scratch / "tables"))
    builder.config("spark.ui.enabled", "false").config("spark.ui.showConsoleProgress", "false")
    builder.config("spark.locality.wait", "0")
    spark = builder.config(map=dict(settings)).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    while len(executors()) < 2:
        time.sleep(SECONDS_BETWEEN_READINGS)
    spark.range(2, numPartitions=2).count()
    return spark


def megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def executors() -> list[psutil.Process]:
    """Those of our own cluster. Its short-lived processes may end while they are being listed."""
    ours = {process.pid for process in psutil.Process().children(recursive=True)}
    running = psutil.process_iter(["cmdline"], ad_value=[])
    return [it for it in running if it.pid in ours and "ExecutorBackend" in " ".join(it.info["cmdline"] or [])]


@contextmanager
def measured() -> Iterator[Usage]:
    usage, done = Usage(), threading.Event()
    ours = psutil.Process()

    def watch() -> None:
        while not done.wait(SECONDS_BETWEEN_READINGS):
            usage.driver_mb = max(usage.driver_mb, megabytes([ours, *ours.children()]))
            for executor in executors():
                usage.executor_mb = max(usage.executor_mb, megabytes([executor, *executor.children(recursive=True)]))

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    yield usage
    usage.seconds = time.perf_counter() - start
    done.set()


def tables(spark: SparkSession, folder: Path) -> list[DataFrame]:
    names = ["left", "right"] if (folder / "left.csv").exists() else ["records"]
    return [spark.read.csv(str(folder / f"{name}.csv"), header=True, escape='"') for name in names]


def with_matchbook(spark: SparkSession, folder: Path, shard_rows: int | None) -> DataFrame:
    from matchbook import spark as matchbook

    match: Callable[..., DataFrame] = matchbook.link if (folder / "left.csv").exists() else matchbook.dedupe
    return match(*tables(spark, folder), id="id", **({"shard_rows": shard_rows} if shard_rows else {}))


def with_splink(spark: SparkSession, folder: Path) -> DataFrame:
    """The model of peer_splink.py, for `dedupe`."""
    from peer_splink import model_for, trained
    from splink import SparkAPI

    [rows] = tables(spark, folder)
    lowered = [f"lower({name}) as {name}" for name in ["first_name", "last_name", "birth_town", "street"]]
    full_name = "lower(first_name || ' ' || last_name) as full_name"
    api = SparkAPI(spark_session=spark, num_partitions_on_repartition=4)
    people = api.register(rows.selectExpr("id", "sex", "birth_date", "postcode", *lowered, full_name))
    linker = trained([people], model_for("people"), sample_pairs=1e6)
    pairs = linker.inference.predict(threshold_match_probability=0.9)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, threshold_match_probability=0.9)
    frame: DataFrame = clusters.as_spark_dataframe().select("id", "cluster_id")
    return frame


def main() -> None:
    parser = command_line(__doc__, rows=1_000_000)
    parser.add_argument("--job", choices=["dedupe", "link"], default="dedupe")
    parser.add_argument("--splink", action="store_true")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--shard-rows", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = args.folder or scratch / "people"
        if not args.folder:
            script(
                "make_people.py",
                args.job,
                folder,
                "--rows",
                args.rows,
                "--clients",
                args.rows // 5,
                "--seed",
                args.seed,
            )
        if args.splink:
            from splink.backends.spark import similarity_jar_location

            settings = {"spark.jars": similarity_jar_location(), "spark.sql.shuffle.partitions": "4"}
            spark = session(scratch, PEER_HEAP_MB, PEER_HEAP_MB, **settings)
            spark.sparkContext.setCheckpointDir(str(scratch / "checkpoints"))
        else:
            spark = session(scratch, EXECUTOR_HEAP_MB, DRIVER_HEAP_MB)
        with measured() as usage:
            result = with_splink(spark, folder) if args.splink else with_matchbook(spark, folder, args.shard_rows)
            result.write.parquet(str(scratch / "result"))
        spark.stop()
        found = pl.scan_parquet(scratch / "result" / "*.parquet").select(
            pl.col("^(id|hit_id|cluster_id)$").cast(pl.String)
        )
        truth = read(folder / "truth.csv")
        print(f"Spark: {usage.seconds:.0f} s, F1 {score(truth, found.collect())[2]:.4f}", end="; ")
        print(f"driver {usage.driver_mb:.0f} MB, each executor {usage.executor_mb:.0f} MB at most", flush=True)
        alone = cost(scratch, args.binary, *matching_arguments(folder, scratch / "alone.csv"), runs=1, quiet=True)
        f1 = score(truth, read(scratch / "alone.csv"))[2]
        print(f"one machine: {alone.seconds:.1f} s, {alone.megabytes:.0f} MB, F1 {f1:.4f}")


if __name__ == "__main__":
    main()
