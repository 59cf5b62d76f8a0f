"""What a result can be asked, and how its answers come back."""

import json
from pathlib import Path
from typing import Any

import matchbook as mb
import pandas as pd
import pytest
from support import KINDS, command, records, request

pytestmark = pytest.mark.filterwarnings("error::matchbook.MatchbookWarning")


def matched(result: mb.Linked[Any]) -> set[tuple[str, str]]:
    return {(row["id"], row["hit_id"]) for row in records(result.rows) if row["hit_id"] is not None}


def test_pairs_agree_with_the_rows_and_with_explain(clients: Any, deaths: Any) -> None:
    result = mb.link(clients, deaths, id="id")
    accepted = result.pairs[result.pairs.matched]
    assert set(zip(accepted.id, accepted.hit_id, strict=True)) == matched(result) != set()
    assert not result.pairs.matched.all()
    for pair in records(result.pairs)[::5]:
        explained = result.explain(pair["id"], pair["hit_id"])
        assert (explained["matched"], explained["weight"]) == (pair["matched"], pair["match_weight"])
        assert explained["evidence"][0]["weight"] == pair["weight_" + explained["evidence"][0]["label"]]
    assert result.weakest(3)[0]["probability"] == pytest.approx(accepted.match_probability.min(), abs=2e-4)
    with pytest.raises(mb.NotFoundError, match="no row has the id `nobody`"):
        result.explain("nobody", "D0001")


def test_explain_says_what_the_command_line_says_and_knows_the_rules(clients: Any, deaths: Any) -> None:
    clients.to_csv("clients.csv", index=False)
    deaths.to_csv("deaths.csv", index=False)
    own, hit = min(matched(mb.link(clients, deaths, id="id")))
    veto = f"hit_id == '{hit}'"
    explained = mb.link(clients, deaths, id="id", veto=veto).explain(own, hit)
    assert "veto" in explained["because"]
    said = command("link", "clients.csv", "deaths.csv", "--id", "id", "--veto", veto, "--explain", own, hit)
    assert repr(explained) == said.strip("\n")


def test_a_spec_and_a_model_give_the_same_rows_again(clients: Any, deaths: Any) -> None:
    result = mb.link(clients, deaths, id="id", save_model="people.json")
    assert json.loads(Path("people.json").read_text()) == result.model
    for options in [result.spec, {"model": result.model}, {"model": "people.json"}]:
        pd.testing.assert_frame_equal(mb.link(clients, deaths, id="id", **options).rows, result.rows)
    fewer = mb.link(clients, deaths, id="id", subject="person", on=clients.columns[1:3])
    assert [field["left"] for field in fewer.spec["on"]] == [["last_name"], ["first_name"]]


@pytest.mark.parametrize("kind", ["pandas", "polars", "duckdb", "dicts"])
@pytest.mark.parametrize("id", ["id", None])
def test_answered_questions_bind_the_next_match(kind: str, id: str | None, clients: Any, deaths: Any) -> None:
    if id is None:
        clients, deaths = clients.drop(columns="id"), deaths.drop(columns="id")
    left, right = KINDS[kind](clients), KINDS[kind](deaths)
    result = mb.link(left, right, id=id)
    questions = result.questions(5)
    assert type(questions) is type(left) and len(records(questions)) == 5
    first = records(questions)[0]
    was_matched = result.explain(first["id"], first["hit_id"])["matched"]
    labels = KINDS[kind](pd.DataFrame([first | {"review_verdict": "different" if was_matched else "same"}]))
    taught = mb.link(left, right, id=id, labels=labels)
    assert taught.explain(first["id"], first["hit_id"])["matched"] != was_matched
    assert first["pair_id"] not in [row["pair_id"] for row in records(taught.questions(50))]


def test_an_answered_audit_measures_the_result(clients: Any, deaths: Any) -> None:
    result = mb.link(clients, deaths, id="id")
    sample = result.audit(40)
    truth = matched(result)
    sample["review_verdict"] = [pair in truth for pair in zip(sample.id, sample.hit_id, strict=True)]
    assert mb.link(clients, deaths, id="id", audit=sample).details["audit"]["precision"]["value"] == 1


def test_options_that_name_files_write_them_and_spare_the_inputs(clients: Any, deaths: Any) -> None:
    mb.link(clients, deaths, id="id", review="review.csv", questions="questions.csv", audit="audit.csv", audit_size=9)
    assert "match_evidence" in pd.read_csv("review.csv") and "review_verdict" in pd.read_csv("questions.csv")
    assert len(pd.read_csv("audit.csv")) == 9
    deaths.to_csv("deaths.csv", index=False)
    with pytest.raises(mb.InvalidError, match="would be overwritten"):
        mb.link(clients, "deaths.csv", review="deaths.csv")


def test_evaluate_counts_against_a_truth_under_any_names(clients: Any, deaths: Any) -> None:
    real = sorted(matched(mb.link(clients, deaths, id="id")))
    truth = pd.DataFrame([*real[2:], ("C0001", "D0001")], columns=["client", "hit_death"])
    clients, deaths = clients.rename(columns={"id": "client"}), deaths.rename(columns={"id": "death"})
    result = mb.link(clients, deaths, id={"left": "client", "right": "death"}, prefix="m_")
    delivered = result.evaluate(truth)[0]
    assert (delivered["claimed"], delivered["right"], delivered["real"]) == (len(real), len(real) - 2, len(real) - 1)


@pytest.mark.parametrize("dtype", [int, float])
def test_ids_that_pandas_has_made_floats_are_still_found(dtype: type, clients: Any, deaths: Any) -> None:
    clients, deaths = (table.assign(id=table.index.astype(dtype)) for table in [clients, deaths])
    result = mb.link(clients, deaths, id="id")
    truth = result.rows[["id", "hit_id"]].astype(float)
    assert result.evaluate(truth)[0]["f1"] == 1
    labels = truth.dropna()[:1].assign(review_verdict=False)
    assert len(matched(mb.link(clients, deaths, id="id", labels=labels))) == len(matched(result)) - 1


def test_options_may_name_a_garbled_column(clients: Any) -> None:
    name = "Étiquette…".encode().decode("latin-1") + "\x85\u2028😀"
    garbled = clients.rename(columns={"id": name})
    assert mb.dedupe(garbled, id=name).rows.cluster_id[0] == "C0001"
    assert mb.transform(garbled, [{"rename": {"id": name}}]).rows["id"][0] == "C0001"


def test_entities_clusters_and_evaluate_agree_with_the_rows(everyone: Any) -> None:
    result = mb.dedupe(everyone, id="id")
    rows = result.rows
    entities = result.entities({"first_name": "longest"}).set_index("cluster_id")
    assert len(entities) == rows.cluster_id.nunique() < len(rows)
    assert (
        entities.first_name.str.len() == rows.first_name.str.len().groupby(rows.cluster_id).max()[entities.index]
    ).all()
    member = rows[rows.cluster_size > 1].iloc[-1]
    cluster = result.cluster(member.id)
    assert cluster["members"] == cluster.rows.id.tolist() == rows[rows.cluster_id == member.cluster_id].id.tolist()
    assert result.evaluate(rows[["id", "cluster_id"]].rename(columns={"cluster_id": "entity"}))[0]["f1"] == 1


def test_entities_last_in_a_workspace_and_need_one(everyone: Any) -> None:
    with pytest.raises(mb.InvalidError, match="needs a `workspace`"):
        mb.dedupe(everyone, id="id", entities="people")
    first = mb.dedupe(everyone, id="id", entities="people", workspace=".").rows
    second = mb.dedupe(everyone[::-1], id="id", entities="people", workspace=".")
    assert second.rows.cluster_id.sort_index().equals(first.cluster_id)
    assert second.changes is not None and len(second.changes) == 0


def test_results_draw_themselves_and_cells_stay_text(everyone: Any) -> None:
    hostile = everyone.assign(id="<b>" + everyone.id).rename(columns={"last_name": "<script>surname"})
    result = mb.dedupe(hostile, id="id")
    pair = result.pairs.iloc[0]
    pages = [result, result.weights, result.scores, result.explain(pair.id, pair.hit_id), result.cluster(pair.id)]
    drawings = [page._repr_html_() for page in pages]
    for drawing, chart in zip(drawings, ['"histogram"', '"bars"', '"histogram"', '"bars"', "<svg"], strict=True):
        assert chart in drawing and "<script" not in drawing and "<b>" not in drawing and "body {" not in drawing
    result.save("report.html")
    assert Path("report.html").read_text().startswith("<!doctype html>")


def decide(review: mb.Review[Any], verdict: str) -> None:
    pair = request(review, "datasets/pairs/review/next", {"count": 1})[0]
    request(review, "datasets/pairs/review/decisions", [{"key": pair["key"], "verdict": verdict}])


def test_decisions_made_in_the_workbench_come_back_as_labels(clients: Any, deaths: Any) -> None:
    result = mb.link(clients, deaths, id="id")
    with result.review(browser=False) as review:
        assert len(review.labels()) == 0
        decide(review, "same")
        decide(review, "different")
    labels = review.labels()
    assert sorted(labels.review_verdict) == ["different", "same"]
    taught = mb.link(clients, deaths, id="id", labels=labels)
    for label in records(labels):
        assert "People decided" in taught.explain(label["id"], label["hit_id"])["because"]
        assert ((label["id"], label["hit_id"]) in matched(taught)) == (label["review_verdict"] == "same")

    # As when a notebook's cell is run again: the earlier server gives way, and the decisions are still there.
    earlier = result.review(browser=False)
    with taught.review(browser=False) as again:
        assert "stopped" in repr(earlier)
        decide(again, "same")
        assert len(again.labels()) == 3


def test_clusters_of_several_sources_are_reviewed_too(clients: Any, deaths: Any) -> None:
    sources = {"crm": clients, "register": deaths}
    with mb.dedupe(sources, id="id").review("pairs", browser=False) as review:
        decide(review, "different")
    [label] = records(review.labels())
    taught = mb.dedupe(sources, id="id", labels=review.labels())
    explained = taught.explain(f"{label['source']}:{label['id']}", f"{label['hit_source']}:{label['hit_id']}")
    assert "People decided that they are not" in explained["because"]


def test_a_review_leaves_another_folder_alone(clients: Any, deaths: Any) -> None:
    Path("notes.txt").write_text("mine")
    with pytest.raises(mb.InvalidError, match="holds other files"):
        mb.link(clients, deaths).review(".", browser=False)
    assert [path.name for path in Path().iterdir()] == ["notes.txt"]
