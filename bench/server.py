"""Time every HTTP route, on a table of orders.

    server.py BINARY [--rows 200000] [--seed N]

Routes are ranked by their first reply, which may have to read a file. `Cost` is that time over the time
of copying the file on the command line. Routes that are declared and not timed here are an error.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import requests
from make_orders import orders
from side_by_side import HERE, command_line, cost

TOKEN, PASSWORD = "the-benchmark-administrator", "a long enough password"
RUNS = 5
REVIEWED = """
datasets:
  pairs: {connector: upload, table: pairs.csv, validation: {key: [order_id]}}
  index: {connector: elasticsearch, table: pairs, validation: {key: [order_id]}}
  twins: {connector: upload, table: twins.csv, validation: true}
  linked: {connector: upload, table: linked.csv}
recipes:
  index: {input: pairs, output: index}
  link: {input: orders, output: linked, steps: [link: {dataset: orders, save_model: orders}]}
  phased:
    input: orders
    phases: [clean: [scrub: {rules: [{rule_type: Number, field: amount}]}]]
"""
# Their time is that of another server.
UNTIMED = {"GET /authorize/{provider}", "GET /callback/{provider}", "POST /notices/{name}/test"}
SPARE = "datasets: {spare: {connector: upload, table: spare.csv}}\nrecipes: {spare: {input: spare}}\n"


class Client:
    """Keeps the times of each route, by its method and its path as declared."""

    def __init__(self, address: str) -> None:
        self.address, self.session = address, requests.Session()
        self.session.headers["Authorization"] = f"Bearer {TOKEN}"
        self.session.trust_env = False
        self.seconds: dict[str, list[float]] = {}

    def send(self, route: str, *names: object, body: object = None, times: int = 1, **options: Any) -> Any:
        method, path = route.split()
        values = iter(names)
        url = f"{self.address}/matchID/api/v0" + re.sub(r"\{\w+\}", lambda _: str(next(values)), path)
        for _ in range(times):
            start = time.perf_counter()
            reply = self.session.request(method, url, json=body, **options)
            self.seconds.setdefault(route, []).append(time.perf_counter() - start)
            if not reply.ok:
                sys.exit(f"{route}: {reply.status_code} {reply.text[:300]}")
        return reply.json() if "json" in reply.headers.get("Content-Type", "") else reply.content

    def read(self, route: str, *names: object, **options: Any) -> Any:
        return self.send(route, *names, times=3, **options)

    def wait(self, run: str) -> None:
        """Until that run is done."""
        while (state := self.send("GET /runs/{run}", run)["run"])["status"] in ("queued", "running"):
            time.sleep(0.01)
        if state["status"] != "done":
            sys.exit(str(state))

    def run(self, recipe: str) -> tuple[float, str]:
        """The time until the run has ended, and its id."""
        start = time.perf_counter()
        run = self.send("PUT /recipes/{recipe}/run", recipe)["id"]
        self.wait(run)
        return time.perf_counter() - start, run

    def guide(self, name: str, uploads: list[str]) -> str:
        """Matches two uploads, or finds the duplicates of one, as the guide proposes. Gives the id of the run."""
        sources = [{"upload": upload} for upload in uploads]
        pairing = self.send("POST /pairing", body=dict(zip(["left", "right"], sources, strict=False)))
        choices = {
            "files": [{"source": source} for source in sources],
            "goal": "best" if len(sources) == 2 else "duplicates",
            "fields": pairing["fields"],
        }
        return str(self.send("POST /matches", body={"project": "conf", "name": name, "choices": choices})["run"])


@contextmanager
def serving(binary: Path, folder: Path) -> Iterator[tuple[Client, float]]:
    """A client, and the time until the server first answered it."""
    start, environment = time.perf_counter(), os.environ | {"MATCHBOOK_TOKEN": TOKEN}
    command = [str(binary), "-C", str(folder), "serve", "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            link = server.stdout.readline().decode() if server.stdout else ""
            client = Client(re.findall(r"http://[\d.:]+", link)[0])
            client.send("GET /health")
            yield client, time.perf_counter() - start
        finally:
            server.terminate()


def write_workspace(folder: Path, table: pl.DataFrame) -> None:
    for name in ["conf", "upload"]:
        (folder / name).mkdir()
    table.write_csv(folder / "orders.csv")
    pairs = table.unique("order_id").with_columns(hit_customer="customer", confiance=pl.int_range(pl.len()) % 100)
    pairs.write_csv(folder / "upload" / "pairs.csv")
    twins = table.with_columns(cluster_id=pl.int_range(pl.len()) // 2)
    twins.write_csv(folder / "upload" / "twins.csv")
    shutil.copy(HERE / "jobs" / "prepare.yml", folder / "conf")
    (folder / "conf" / "reviewed.yml").write_text(REVIEWED)


def browse(client: Client, folder: Path) -> None:
    plain = "health metrics openapi.json login authorize roles users groups tokens overview conf reference upload"
    for name in [*plain.split(), "connectors", "datasets", "recipes", "models", "jobs", "runs"]:
        client.read(f"GET /{name}")
    for route in ["GET /datasets/{dataset}", "POST /datasets/{dataset}", "GET /datasets/{dataset}/yaml"]:
        client.read(route, "orders")
    client.send("GET /datasets/{dataset}/download", "orders", params={"format": "xlsx"})
    source = {"dataset": "orders"}
    client.send("GET /download", params={"source": json.dumps(source), "format": "csv"})
    client.read("POST /rows", body={"source": source, "view": {"search": "an", "sort": "customer"}, "offset": 50})
    for route in ["POST /reading", "POST /profile"]:
        client.read(route, body={"source": source})
    client.read("POST /pairing", body={"left": source, "right": source})
    file = ("sent.csv", (folder / "orders.csv").read_bytes())
    client.send("POST /upload", files={"file": file})
    client.read("GET /upload/{file}", "sent.csv")
    client.send("DELETE /upload/{file}", "sent.csv")
    first_rows = b"".join(file[1].splitlines(keepends=True)[:50_000])
    client.send("POST /recipes/{recipe}/apply", "prepare", files={"file": ("sent.csv", first_rows)})


def edit(client: Client, folder: Path) -> None:
    draft = {"yaml": (folder / "conf" / "prepare.yml").read_text(), "recipe": "prepare", "steps": 3}
    client.read("POST /conf/{project}/{file}/check", "conf", "prepare.yml", body={"yaml": draft["yaml"]})
    client.read("POST /conf/{project}/{file}/sample", "conf", "prepare.yml", body=draft)
    for route in ["GET /conf/{project}", "GET /conf/{project}/{file}", "GET /conf/{project}/{file}/versioned"]:
        client.read(route, "conf", "prepare.yml")
    client.send("PUT /conf/{project}", "new")
    client.send("POST /conf/{project}", "new", body={"name": "spare"})
    (folder / "upload" / "spare.csv").write_text("a\n1\n")
    for route in ["DELETE /datasets/{dataset}/yaml", "DELETE /recipes/{recipe}/yaml", "DELETE /conf/{project}/{file}"]:
        client.send("POST /conf/{project}/{file}", "spare", "a.yml", body={"yaml": SPARE})
        client.send(route, "spare", "a.yml")
    client.send("POST /conf/{project}/{file}", "spare", "a.yml", body={"yaml": SPARE.splitlines()[0]})
    client.send("PUT /conf/{project}/{file}", "spare", "a.yml", body={"name": "b.yml"})
    client.send("DELETE /datasets/{dataset}", "spare")
    block = "datasets:\n  spare:\n    connector: upload\n    table: spare.csv\n"
    client.send("POST /conf/{project}/{file}", "spare", "b.yml", body={"yaml": block})
    client.send("PUT /datasets/{dataset}/name", "spare", body={"name": "other"})
    client.send("DELETE /datasets/{dataset}/declaration", "other")
    client.send("DELETE /conf/{project}", "spare")


def run_recipes(client: Client, _: Path) -> None:
    for recipe in ["index", "link"]:
        client.run(recipe)
    run = client.run("phased")[1]
    client.read("GET /runs/{run}/diff", run)
    client.read("GET /runs/{run}/attachments/{name}", run, client.send("GET /runs/{run}", run)["attachments"][0])
    for ending in ["", "/yaml", "/status", "/log"]:
        client.read("GET /recipes/{recipe}" + ending, "phased")
    client.read("PUT /recipes/{recipe}/test", "prepare")
    client.send("PUT /runs/{run}/stop", client.send("PUT /recipes/{recipe}/run", "link")["id"])
    client.send("PUT /recipes/{recipe}/run", "link")
    client.send("PUT /recipes/{recipe}/stop", "link")
    record = client.send("POST /datasets/{dataset}", "orders")["data"][0]
    client.read("POST /datasets/{dataset}/match", "orders", body={"model": "orders", "record": record})


def review(client: Client, _: Path) -> None:
    route = "/datasets/{dataset}/review"
    client.read(f"GET {route}", "pairs")
    pair = client.read(f"POST {route}/next", "pairs", body={"count": 1})[0]
    client.read(f"POST {route}/pairs", "pairs", body={"selection": {"search": "an"}})
    client.read(f"POST {route}/similar", "pairs", body={"pair": pair["id"]})
    client.read(f"POST {route}/decisions", "pairs", body=[{"key": pair["key"], "verdict": "same"}])
    for ending in ["statistics", "decisions"]:
        client.read(f"GET {route}/{ending}", "pairs")
    decisions = client.read(f"GET {route}/export", "pairs", params={"format": "csv"})
    client.send(f"POST {route}/import", "pairs", files={"file": ("decisions.csv", decisions)})
    cluster = client.read(f"POST {route}/clusters", "twins", body={})["clusters"][0]
    client.send(
        f"POST {route}/removals", "twins", body={"cluster": cluster["id"], "member": cluster["members"][0]["values"]}
    )
    for ending in ["validation", "search"]:
        client.read("PUT /datasets/{dataset}/" + ending, "index")
    hit = client.read("POST /datasets/{dataset}/_search", "index", body={"size": 1})["hits"]["hits"][0]
    client.send(
        "POST /datasets/{dataset}/_update/{id}", "index", hit["_id"], body={"doc": {"validation_decision": True}}
    )


def guide_match(client: Client, folder: Path) -> None:
    for name in ["mine.csv", "theirs.csv"]:
        shutil.copy(folder / "orders.csv", folder / "upload" / name)
    client.wait(client.guide("guided", ["mine.csv", "theirs.csv"]))
    route = "/matches/{recipe}"
    for ending in ["", "/questions", "/audit"]:
        client.read(f"GET {route}{ending}", "guided")
    version = client.read(f"POST {route}/candidates", "guided", body={"row": 0})["version"]
    client.send(f"POST {route}/decisions", "guided", body={"version": version, "row": 0, "hit": 1, "verdict": "same"})
    client.send(f"PUT {route}/settings", "guided", body={"threshold": 0.7})
    choices = client.read(f"GET {route}/choices", "guided")
    client.wait(client.send(f"PUT {route}/choices", "guided", body=choices)["run"])
    client.send("PUT /upload/{file}/name", "theirs.csv", body={"name": "newer.csv"})
    newer = [{"dataset": "guided_input", "file": {"upload": "newer.csv"}}]
    client.wait(client.send(f"POST {route}/files", "guided", body=newer)["run"])
    client.read(f"GET {route}/changes", "guided")
    client.read("POST /recipes/{recipe}/explain", "guided", body={"weakest": 1})
    client.send("DELETE /datasets/{dataset}/review/absent", "guided_review")
    client.send(f"PUT {route}/name", "guided", body={"name": "renamed"})
    client.read("GET /conf/{project}/{file}/history", "conf", "guided.yml")

    column = {"source": {"upload": "mine.csv"}, "column": "country"}
    values = [[spelling, value] for spelling, _, value, *_ in client.read("POST /spellings", body=column)["rows"]]
    standardisation = column | {"project": "conf", "name": "countries", "values": values}
    client.wait(client.send("POST /standardisations", body=standardisation)["run"])


def oversee(client: Client, folder: Path) -> None:
    for name in ["providers", "notices", "expired", "access-log", "access-log/export"]:
        client.read(f"GET /{name}")
    client.send("DELETE /expired")
    client.send("PUT /recipes/{recipe}/schedule", "renamed", body={"cron": "0 6 1 * *"})
    client.send("DELETE /recipes/{recipe}/schedule", "renamed")
    for route in ["POST /erasure/search", "POST /erasure"]:
        client.send(route, body={"words": "Basile Vernadeau"})
    client.send("PUT /conf/{project}", "elsewhere")
    (folder / "upload" / "moved.csv").write_text("a\n1\n")
    client.send("PUT /upload/{file}", "moved.csv", body={"project": "elsewhere"})


def manage_accounts(client: Client, _: Path) -> None:
    client.send("PUT /users/{user}", "ana", body={"password": PASSWORD, "roles": {"*": "viewer"}})
    client.send("PUT /groups/{project}/{user}", "conf", "ana", body={"role": "editor"})
    ana = Client(client.address)
    ana.seconds = client.seconds
    ana.session.headers.update({"Authorization": None, "Origin": client.address})  # type: ignore[dict-item]
    ana.send("POST /login", body={"user": "ana", "password": PASSWORD})
    ana.send("POST /tokens", body={"label": "benchmark"})
    ana.send("DELETE /tokens/{id}", ana.send("GET /tokens")[0]["id"])
    ana.send("PUT /password", body={"current": PASSWORD, "password": PASSWORD + "!"})
    ana.send("POST /logout")
    client.send("DELETE /users/{user}", "ana")


def time_routes(binary: Path, folder: Path) -> None:
    copy = cost(folder, binary, "show", "orders.csv", "-o", "copy.csv", quiet=True).seconds
    with serving(binary, folder) as (client, _):
        for use in [browse, edit, run_recipes, review, guide_match, oversee, manage_accounts]:
            use(client, folder)
        paths = client.send("GET /openapi.json")["paths"]
        client.send("PUT /shutdown")
    print("| Route | First | Best | Cost |\n| --- | --- | --- | --- |")
    for route, seconds in sorted(client.seconds.items(), key=lambda item: -item[1][0]):
        print(f"| {route} | {1000 * seconds[0]:.0f} ms | {1000 * min(seconds):.1f} ms | {seconds[0] / copy:.1f} |")
    declared = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    if missing := declared - UNTIMED - set(client.seconds):
        sys.exit(f"not timed: {', '.join(sorted(missing))}")


def overheads(binary: Path, folder: Path) -> tuple[float, float]:
    """The seconds until the server is ready, and a recipe's time through it over its time on the command line."""
    starts, served, direct = [], [], []
    for _ in range(RUNS):
        with serving(binary, folder) as (client, ready):
            starts.append(ready)
            served.append(client.run("prepare")[0])
        direct.append(cost(folder, binary, "run", "prepare", runs=1, quiet=True).seconds)
    return min(starts), min(served) / min(direct)


if __name__ == "__main__":
    args = command_line(__doc__, rows=200_000).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_workspace(Path(scratch), orders(args.rows, args.seed))
        time_routes(args.binary, Path(scratch))
