"""What `link` and `dedupe` give."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Generic

from . import _native
from ._calls import as_json, given
from ._frames import Source, Sources, lineage_of, with_whole_ids
from ._progress import Progress, showing
from .pages import Cluster, Details, Page
from .results import Run
from .tables import FrameT, Path
from .workbench import Review, close_review

REVIEW_FOLDER = "matchbook-review"


class Matched(Run, Generic[FrameT]):
    """The result of a match. It keeps the scored pairs, so that asking about them matches nothing again.

    Its `details` have the counts, the estimated errors, the fields, and what an audit measured.
    """

    rows: FrameT
    """Every row in its order with the new columns, as the kind of table that came in."""

    def __init__(
        self, match: _native.Match, sources: Sources, lefts: list[Source], rights: list[Source], prefix: str
    ) -> None:
        self._outcome = match.outcome()
        super().__init__(self._outcome)
        self._match = match
        self._sources = sources
        left_id, right_id = match.id_columns()
        own, others = lineage_of(lefts), lineage_of(rights)
        ids, hit_ids = own.get(left_id or "", []), others.get(right_id or "", [])
        new_ids = {f"{prefix}cluster_id": ids, f"{prefix}candidate_id": hit_ids}
        self._of_rows = lineage_of(rights, f"{prefix}hit_") | own | new_ids
        self._of_pairs = lineage_of(rights, "hit_") | own | {"id": ids, "hit_id": hit_ids}
        self.rows = sources.like(self._outcome.rows, self._of_rows, lefts)

    @cached_property
    def pairs(self) -> FrameT:
        """The accepted and the doubtful pairs, with the weight that each field gave, in bits.

        After `dedupe`, the accepted ones are the links that hold each cluster together.
        """
        return self._as_pairs(self._match.pairs())

    @property
    def spec(self) -> dict[str, Any]:
        """What was compared: the `subject`, and the fields in `on`. Edit it, and pass it back as `**spec`."""
        return dict(json.loads(self._match.spec()))

    @property
    def model(self) -> dict[str, Any]:
        """What was learned, as the JSON of a model's file. Pass it as `model` to match without training."""
        return dict(json.loads(self._match.model()))

    def save_model(self, path: Path) -> None:
        """Writes the model as a file that `model`, the command line and recipes read."""
        self._match.save_model(os.path.expanduser(path))

    @property
    def weights(self) -> Page:
        """A chart of what each kind of agreement is worth, for each field."""
        return self._part("Weights", lambda block: block["kind"] == "bars" or "role" in block.get("columns", ()))

    @property
    def scores(self) -> Page:
        """A chart of the pairs by probability, with the counts."""
        return self._part("Scores", lambda block: block["kind"] in ("figures", "histogram"))

    def questions(self, count: int = 20) -> FrameT:
        """The pairs whose answers would teach most, side by side.

        Write `same`, `different` or `unsure` in `review_verdict`, and pass the table as `labels`.
        """
        return self._as_pairs(self._match.questions(count))

    def audit(self, size: int | None = None, seed: int = 0) -> FrameT:
        """A random sample of pairs. Answer it as you would questions, and pass it as `audit` to measure the result."""
        return self._as_pairs(self._match.audit(size, seed))

    def explain(self, id: object, hit_id: object) -> Details:
        """Why two rows did or did not match, with the evidence of each field.

        A row is named by its id, or else its number from 1. Among several sources, write `SOURCE:ID`.
        """
        return Details(self._match.explain(str(id), str(hit_id)))

    def weakest(self, count: int = 20) -> Details:
        """The accepted links with the least probability."""
        return Details(self._match.weakest(count))

    def evaluate(self, truth: Any) -> Details:
        """Precision, recall and F1. Its first entry is the result as it is, and the others are at higher thresholds.

        `truth` has the columns `id` and `entity`, or `id`, `hit_id` and perhaps `review_verdict`.
        """
        truth = with_whole_ids(truth, self._of_pairs["id"] + self._of_pairs["hit_id"])
        return Details(self._match.evaluate(Sources(self._sources.workspace).add(truth, "truth").native))

    def review(
        self, folder: Path = REVIEW_FOLDER, *, port: int = 0, browser: bool = True, progress: Progress = None
    ) -> Review[FrameT]:
        """Opens the workbench on the doubtful pairs. The decisions come back from `labels()` of what this gives.

        Args:
            folder: It gets a copy of the tables, and keeps the decisions from one session to the next.
            port: By default, any free one.
            browser: Whether to open a tab.
        """
        folder = os.path.abspath(os.path.expanduser(folder))
        close_review(folder)
        with showing(progress, "review") as show:
            dataset = self._match.write_review(folder, show)
        return Review(folder, self._as_pairs, page=f"/review/{dataset}", port=port, browser=browser)

    def _as_pairs(self, pairs: _native.Frame) -> FrameT:
        frame: FrameT = self._sources.like(pairs, self._of_pairs)
        return frame

    def _part(self, title: str, is_wanted: Callable[[dict[str, Any]], bool]) -> Page:
        return Page({"title": title, "blocks": list(filter(is_wanted, self._page["blocks"]))})


class Linked(Matched[FrameT]):
    """What `link` gives."""


class Deduplicated(Matched[FrameT]):
    """What `dedupe` gives."""

    def entities(self, rules: Mapping[str, Any] | None = None, default: Any = None) -> FrameT:
        """One row for each cluster, with its members.

        Args:
            rules: For each column: `commonest`, `longest`, `first`, `{"newest": COLUMN}` or
                `{"trusted": {"column": COLUMN, "order": [...]}}`.
            default: The rule of the other columns: `commonest` by default.
        """
        outcome = self._match.entities(as_json(given({"rules": rules, "default": default})))
        Run(outcome)
        entities: FrameT = self._sources.like(outcome.rows, self._of_rows)
        return entities

    def cluster(self, id: object) -> Cluster[FrameT]:
        """The cluster that a row is in, with the links that hold it together."""
        described, rows = self._match.cluster(str(id))
        return Cluster(described, self._sources.like(rows, self._of_rows))

    @property
    def changes(self) -> FrameT | None:
        """With the option `entities`, the merges and splits since the last run, unless `changes` took them."""
        changes = self._outcome.outputs.get("changes")
        return None if changes is None else self._sources.like(changes, {})
