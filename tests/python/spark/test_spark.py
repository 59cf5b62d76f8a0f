import datetime
import decimal
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
import urllib.request
from itertools import combinations
from pathlib import Path

import matchbook as mb
import psutil
import pyarrow.csv
import pyarrow.parquet
import pytest
from matchbook import spark as on_spark
from pyspark.sql import functions as F

# Small enough to give these tables several shards, and two buckets of edges.
SHARD_ROWS = 1300
CHECKOUT = Path(__file__).parents[3]


def frame(spark, path):
    return spark.read.csv(str(path), header=True)


def rows_of(frame):
    return sorted(frame.toArrow().to_pylist(), key=lambda row: row["id"])


def clusters(rows, column="cluster_id"):
    members = {}
    for row in rows:
        members.setdefault(row[column], []).append(row["id"])
    return {pair for ids in members.values() for pair in combinations(sorted(ids), 2)}


def hits(rows):
    return {(row["id"], row["hit_id"]) for row in rows if row["hit_id"]}


def true_pairs(folder):
    return clusters(mb.File(folder / "truth.csv").read().to_dicts(), "entity")


def f1(found, truth):
    return 2 * len(found & truth) / (len(found) + len(truth))


def request(workbench, path, body):
    site, token = workbench.url.split("/login")[0], workbench.url.split("token=")[1]
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    call = urllib.request.Request(f"{site}/matchID/api/v0/{path}", body and json.dumps(body).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(call) as reply:
        return json.load(reply)


def executors():
    """Those of our own cluster. Its short-lived processes may end while they are being listed."""
    ours = {process.pid for process in psutil.Process().children(recursive=True)}
    running = psutil.process_iter(["cmdline"], ad_value=[])
    return [it for it in running if it.pid in ours and "ExecutorBackend" in " ".join(it.info["cmdline"] or [])]


def test_clusters_are_those_of_one_machine_whatever_the_partitions_or_a_lost_executor(spark, people, tmp_path):
    records = people / "dedupe" / "records.csv"
    model = tmp_path / "model.json"
    first = on_spark.dedupe(frame(spark, records).repartition(4), id="id", shard_rows=SHARD_ROWS, save_model=model)
    rows = rows_of(first)
    alone = mb.dedupe(records, id="id").rows
    truth = true_pairs(people / "dedupe")
    assert first.columns == alone.columns
    assert [row["id"] for row in rows] == sorted(alone["id"])
    assert f1(clusters(rows), truth) > f1(clusters(alone.to_dicts()), truth) - 0.005
    assert f1(clusters(mb.dedupe(records, id="id", model=model).rows.to_dicts()), clusters(rows)) > 0.99

    def kill_once_rows_are_kept():
        tracker = spark.sparkContext.statusTracker()
        while len(tracker.getJobIdsForGroup()) < jobs_before + 10:
            time.sleep(0.05)
        victim.kill()

    victim = executors()[0]
    jobs_before = len(spark.sparkContext.statusTracker().getJobIdsForGroup())
    threading.Thread(target=kill_once_rows_are_kept, daemon=True).start()
    again = on_spark.dedupe(frame(spark, records).repartition(16), id="id", shard_rows=SHARD_ROWS)
    assert not victim.is_running()
    assert rows_of(again) == rows


def test_link_obeys_rules_and_labels_and_keeps_types(spark, people, tmp_path):
    folder = people / "link"
    truth = true_pairs(folder)
    vetoed, refused = sorted(truth)[:2]
    unmatched = next(f"L{at}" for at in range(100) if all(left != f"L{at}" for left, _ in truth))
    by_rule = next(f"L{at}" for at in range(100, 200) if all(left != f"L{at}" for left, _ in truth))
    left = frame(spark, folder / "left.csv").withColumn("file", F.when(F.col("id") == by_rule, "A-1"))
    right = frame(spark, folder / "right.csv").withColumn("file", F.when(F.col("id") == "R7", "a 1"))
    right = right.withColumn("noted.on", F.lit(datetime.date(2020, 2, 29))).withColumn("tags", F.array(F.lit(1)))
    labels = [
        {"id": refused[0], "hit_id": refused[1], "review_verdict": "different"},
        {"id": unmatched, "hit_id": "R5", "review_verdict": "same"},
    ]
    result = on_spark.link(
        left,
        right,
        id="id",
        exact=["file"],
        veto=f"id == '{vetoed[0]}'",
        labels=labels,
        review=tmp_path / "review",
        questions=tmp_path / "questions.csv",
        shard_rows=2 * SHARD_ROWS,
    )
    rows = rows_of(result)
    found = hits(rows)
    assert len(rows) == left.count()
    assert {(unmatched, "R5"), (by_rule, "R7")} <= found
    assert not {vetoed, refused} & found
    assert f1(found, truth) > 0.98
    assert dict(result.dtypes).items() >= {"hit_noted.on": "date", "hit_tags": "array<int>"}.items()
    assert {row["hit_noted.on"] for row in rows} == {datetime.date(2020, 2, 29), None}
    reviewed = pyarrow.parquet.read_table(tmp_path / "review")["id"].to_pylist()
    assert {row["id"] for row in rows if row["match_status"] == "doubtful"} <= set(reviewed)
    assert len(pyarrow.csv.read_csv(tmp_path / "questions.csv")) == 50


def test_a_crowd_is_reported_and_loses_no_row(spark, people):
    records = frame(spark, people / "dedupe" / "records.csv").drop("id").limit(1500)
    crowd = records.limit(1).crossJoin(spark.range(2500)).drop("id")
    with pytest.warns(mb.MatchbookWarning, match="groups too large"):
        result = on_spark.dedupe(records.union(crowd), shard_rows=1000).toArrow()
    assert len(result) == len(set(result["matchbook_row"].to_pylist())) == 4000
    statuses = {row["match_status"] for row in result.to_pylist() if row["cluster_size"] > 100}
    assert "doubtful" in statuses


def test_several_sources_use_a_model_of_one_machine(spark, people):
    tables = {name: mb.File(people / "link" / f"{name}.csv").read().to_arrow() for name in ["left", "right"]}
    tables["right"] = tables["right"].rename_columns({"last_name": "surname"})
    alone = mb.dedupe(tables, id="id")
    frames = {name: spark.createDataFrame(table) for name, table in tables.items()}
    result = on_spark.dedupe(frames, id="id", model=alone.model, shard_rows=3 * SHARD_ROWS)
    assert result.columns == alone.rows.column_names
    assert f1(clusters(rows_of(result)), clusters(alone.rows.to_pylist())) > 0.99


def test_small_and_empty_tables(spark):
    rows = [("a", "Ana Royer", "1950-03-02"), ("b", "Luc Fay", "1962-11-20"), ("c", "Ana Roier", "02/03/1950")]
    people = spark.createDataFrame(rows, ["id", "name", "born"])
    assert [row["cluster_id"] for row in rows_of(on_spark.dedupe(people, id="id"))] == ["a", "b", "a"]
    assert [row["hit_id"] for row in rows_of(on_spark.link(people, people.where("id = 'b'"), id="id"))] == [
        None,
        "b",
        None,
    ]
    nobody = on_spark.link(people.limit(0), people, id="id")
    assert (nobody.count(), dict(nobody.dtypes)["match_probability"]) == (0, "double")
    with pytest.raises(mb.MatchbookError, match="no column named `nane`"):
        on_spark.dedupe(people, on="nane")
    with pytest.raises(mb.InvalidError, match="`entities` cannot run on Spark"):
        on_spark.dedupe(people, id="id", entities="people")


def test_the_manuals_example_runs(spark):
    [example] = re.findall(r"(?ms)^```python\n(.*?)^```", (CHECKOUT / "docs/spark.md").read_text())
    names = {"session": spark}
    exec(example.replace('"upload/', f'"{CHECKOUT}/upload/'), names)
    assert ("C0003", "D0370") in hits(rows_of(names["matches"]))


def test_transform_gives_each_column_one_type(spark):
    rows = spark.range(6, numPartitions=3).withColumn("price", F.lit(decimal.Decimal("1.50")))
    steps = [{"eval": [{"half": "id // 2 if id < 2 else id / 2"}, {"late": "'yes' if id > 4 else None"}]}]
    result = on_spark.transform(rows, steps)
    assert result.dtypes == [*rows.dtypes, ("half", "double"), ("late", "string")]
    assert [row["half"] for row in rows_of(result)] == [0, 0, 1, 1.5, 2, 2.5]
    with pytest.raises(mb.InvalidError, match="the step `sort` cannot run on Spark"):
        on_spark.transform(rows, [{"sort": {"by": "id"}}])
    with pytest.raises(mb.MatchbookError, match="division"):
        on_spark.transform(rows, [{"eval": [{"inverse": "1 / id"}]}])


RECIPES = """
datasets:
  clients: {connector: upload, table: left.csv}
  register: {connector: upload, table: right.csv}
  found: {connector: upload, table: found.csv}
  pairs: {connector: upload, table: pairs.csv, validation: true}
recipes:
  check:
    input: clients
    output: found
    steps:
      - eval: [{last_name: "last_name.upper() if last_name else None"}]
      - link: {dataset: register, id: id, review: pairs, save_model: people}
      - keep: {select: [id, last_name, hit_id, match_status]}
  sorted:
    input: clients
    output: found
    steps:
      - sort: {by: id}
"""


def test_a_submitted_recipe_is_reviewed_and_obeys_its_decisions(spark, people, tmp_path):
    shutil.copytree(people / "link", tmp_path / "upload")
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf" / "jobs.yml").write_text(RECIPES)
    with pytest.raises(mb.InvalidError, match="the step `sort` cannot run on Spark"):
        on_spark.run(spark, tmp_path, "sorted")
    # It keeps a result, which the workbench must not show once Spark has written another.
    mb.Workspace(tmp_path).run("check")

    module = [sys.executable, "-m", "matchbook.spark"]
    script = subprocess.run([*module, "--script"], capture_output=True, text=True, check=True).stdout.strip()
    submit = [Path(os.environ["SPARK_HOME"], "bin", "spark-submit"), "--master", "local[2]", script]
    subprocess.run([*submit, tmp_path, "check", "--shard-rows", "4000"], cwd=tmp_path, check=True)
    workspace = mb.Workspace(tmp_path)
    rows = workspace.read("found").to_dicts()
    assert len(rows) == len(workspace.read("clients"))
    assert all(row["last_name"] == row["last_name"].upper() for row in rows if row["last_name"])
    assert f1(hits(rows), true_pairs(people / "link")) > 0.98
    assert json.loads((tmp_path / "models" / "people.json").read_text())["dataset"] == "register"

    with workspace.serve(browser=False) as workbench:
        assert request(workbench, "matches/check", None)["result"] is None
        pairs = request(workbench, "datasets/pairs/review/next", {"count": 50})
        pair = next(pair for pair in pairs if (pair["record"]["id"], pair["record"]["hit_id"]) in hits(rows))
        request(workbench, "datasets/pairs/review/decisions", [{"key": pair["key"], "verdict": "different"}])
    refused = (pair["record"]["id"], pair["record"]["hit_id"])
    assert on_spark.run(spark, tmp_path, "check", shard_rows=4000) == len(rows)
    assert refused not in hits(workspace.read("found").to_dicts())
