"""`scrub`, `validate`, `profile`, `transform` and `Workspace`."""

import json
import time
from pathlib import Path
from typing import Any

import matchbook as mb
import pandas as pd
import pytest
from support import as_text, command, request

TOWNS = pd.DataFrame({"town": ["Lyon", "Marseile", "Lyon"], "age": ["41.0", "7", "old"]}, index=[10, 20, 30])
RULES: list[dict[str, Any]] = [
    {"rule_type": "Number", "field": "age", "params": {"decimal_places": 0}},
    {
        "rule_type": "Lookup",
        "field": "town",
        "params": {"original_reference": "towns.csv", "attempt_closest_match": True},
    },
]
UNIQUE_TOWNS = {"name": "towns", "items": [{"scope": "town", "statements": [{"type": "unique"}]}]}


def test_scrub_keeps_or_quarantines_every_row_as_the_command_line_does() -> None:
    result = mb.scrub(TOWNS, RULES, references={"towns.csv": [{"name": "Lyon"}, {"name": "Marseille"}]})
    assert result.rows.to_dict("index") == {10: {"town": "Lyon", "age": "41"}, 20: {"town": "Marseille", "age": "7"}}
    assert result.quarantine.age.to_dict() == {30: "old"}

    Path("rules").mkdir()
    Path("rules/rules.json").write_text(json.dumps({"rules": RULES}))
    Path("rules/towns.csv").write_text("name\nLyon\nMarseille\n")
    TOWNS.to_csv("people.csv", index=False)
    command("scrub", "people.csv", "--rules", "rules/rules.json", "-o", "clean.csv")
    assert as_text(mb.scrub(TOWNS, "rules/rules.json").rows) == as_text(mb.File("clean.csv").read())
    with pytest.raises(mb.InvalidError, match="give it in `references`"):
        mb.scrub(TOWNS, RULES)


def test_a_failed_validation_raises_with_its_report_unless_told_not_to() -> None:
    with pytest.raises(mb.RejectedError) as raised:
        mb.validate(TOWNS, UNIQUE_TOWNS)
    assert raised.value.result is not None and "unique" in repr(raised.value.result)
    failed = mb.validate(TOWNS, UNIQUE_TOWNS, raise_exception=False, save_to="history")
    assert not failed and failed.details["items"][0]["statements"][0]["report"]["result"] == "fail"
    assert list(Path("history").rglob("*.json"))
    assert mb.validate(TOWNS[:2], UNIQUE_TOWNS).passed


def test_the_drafts_of_a_profile_pass_on_their_own_rows(deaths: Any) -> None:
    profile = mb.profile(deaths, min_references=2)
    assert profile["rows"] == len(deaths) and profile["columns"][3]["kind"] == "date"
    assert profile.references and len(profile.summary) == len(deaths.columns)
    assert len(mb.scrub(deaths, profile.rules, references=profile.references).rows) == len(deaths)
    assert mb.validate(deaths, profile.document())
    assert len(mb.transform(deaths, [{"schema": profile.schema()}]).rows) == len(deaths)
    with pytest.raises(mb.InvalidError, match="from 0.5 to 1"):
        mb.profile(deaths, clean_threshold=7)


def test_transform_reads_and_writes_other_tables() -> None:
    steps = """
        - scrub: {rules: [{rule_type: Number, field: age}], quarantine: removed}
        - join: {dataset: regions, strict: {town: town}, select: {region: region}}"""
    regions = pd.DataFrame({"town": ["Lyon"], "region": pd.Categorical(["Rhône"])})
    result = mb.transform(TOWNS, steps, datasets={"regions": regions}, outputs=["removed"])
    assert result.rows.region[10] == "Rhône" and result.outputs["removed"].index.tolist() == [30]
    with pytest.raises(mb.NotFoundError, match="did you mean `regions`"):
        mb.transform(TOWNS, "- join: {dataset: region}", datasets={"regions": regions})


def test_a_failed_row_stops_transform_or_is_told() -> None:
    steps = [{"eval": [{"age": "float(age)"}]}]
    with pytest.raises(mb.InvalidError, match="rows, line 3"):
        mb.transform(TOWNS, steps)
    with pytest.warns(mb.MatchbookWarning, match="passed over by `on_error`: 1"):
        assert mb.transform(TOWNS, steps, on_error="drop_row").rows.age.to_dict() == {10: 41, 20: 7}


def test_a_model_that_transform_cannot_keep_is_told(everyone: Any) -> None:
    steps = [{"dedupe": {"id": "id", "save_model": "people"}}]
    with pytest.warns(mb.MatchbookWarning, match="not kept"):
        mb.transform(everyone, steps)
    mb.transform(everyone, steps, workspace=".")
    assert Path("models/people.json").exists()


@pytest.fixture
def workspace() -> mb.Workspace:
    command("init")
    Path("conf/monthly.yml").write_text("""
datasets:
  orders: {connector: upload, table: "orders_${month}.csv"}
  copy: {connector: upload, table: copy.csv}
recipes:
  monthly: {input: orders, output: copy}
""")
    return mb.Workspace()


def test_variables_hold_for_their_own_call_alone(workspace: mb.Workspace) -> None:
    for month in ["2027-01", "${HOME}"]:
        Path(f"upload/orders_{month}.csv").write_text(f"month\n{month}\n")
        assert workspace.run("monthly", month=month).report["rows_out"] == 1
        assert workspace.read("copy")["month"] == [month]
    assert workspace.test("monthly", month="2027-01").rows["month"] == ["2027-01"]
    assert workspace.check(month="2027-01") == []
    with pytest.raises(mb.InvalidError, match="`month` is not set") as raised:
        workspace.run("monthly")
    assert (raised.value.diagnostics[0].file, raised.value.diagnostics[0].line) == ("conf/monthly.yml", 3)
    assert [run["status"] for run in workspace.runs()] == ["failed", "done", "done"]


def test_a_variable_is_not_kept_with_the_declarations_of_a_run(workspace: mb.Workspace) -> None:
    Path("conf/more.yml").write_text("datasets:\n  copy:\n    description: !ENV ${password}")
    Path("upload/orders_1.csv").write_text("a\n1\n")
    kept = json.dumps(workspace.run("monthly", month=1, password="hunter2").report)
    assert "${password}" in kept and "hunter2" not in kept


def test_shards_are_staged_and_then_published(workspace: mb.Workspace) -> None:
    Path("upload/orders_1.csv").write_text("a\n1\n2\n3\n")
    for share in [1, 2]:
        workspace.run("monthly", month=1, shard=(share, 2))
    assert not Path("upload/copy.csv").exists()
    workspace.commit_shards("monthly", 2, month=1)
    assert workspace.read("copy")["a"] == ["1", "2", "3"]


def test_a_frame_is_linked_to_a_workspaces_index(workspace: mb.Workspace, clients: Any, deaths: Any) -> None:
    workspace.write("demo_register", deaths)
    register = workspace.dataset("demo_register")
    trained = mb.link(clients, register, id="id")
    indexed = mb.link(clients, register, id="id", model=trained.model, candidates="index")
    sure = trained.rows.match_status == "sure"
    assert indexed.rows.hit_id[sure].tolist() == trained.rows.hit_id[sure].tolist() != []


def test_a_served_workspace_runs_recipes_and_imports_nothing_from_its_folder(workspace: mb.Workspace) -> None:
    Path("json.py").write_text("raise SystemExit('imported from the workspace')")
    with workspace.serve(browser=False) as workbench:
        request(workbench, "recipes/demo/run", method="PUT")
        while (status := request(workbench, "runs?recipe=demo")[0]["status"]) in ("queued", "running"):
            time.sleep(0.05)
        assert status == "done"
        with pytest.raises(mb.UnavailableError, match="already being served"):
            workspace.serve(browser=False)
