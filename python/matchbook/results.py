"""What the calls other than `link` and `dedupe` give."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

from . import _native
from ._calls import Document, as_document, warn
from .errors import Diagnostic, RejectedError
from .pages import Details, Page
from .tables import FrameT

RunT = TypeVar("RunT", bound="Run")


class Run(Page):
    """What a run did. Making one gives its warnings."""

    report: dict[str, Any]
    """Where each row went, and what each step found: the run's `report.json`."""

    def __init__(self, outcome: _native.Outcome) -> None:
        described = json.loads(outcome.described)
        self.report = report = described["report"]
        self._rejection = [Diagnostic(**diagnostic) for diagnostic in described["rejection"] or []]
        page = described["summary"]
        if report["location"] is None and not self._rejection:
            page["title"] = "{recipe}: {rows_in:,} rows in, {rows_out:,} out ({seconds:.2f} s)".format_map(report)
        super().__init__(page)
        for diagnostic in described["warnings"]:
            warn(Diagnostic(**diagnostic))
        messages = [entry["message"] for entry in report["messages"] if entry["level"] == "warning"]
        for message in messages:
            warn(Diagnostic("warning", message, None, None, None, f"warning: {message}"))

    @property
    def passed(self) -> bool:
        """Whether the rows passed their checks."""
        return not self._rejection

    @property
    def details(self) -> Any:
        """What the last step that reports anything found, as plain data."""
        return next((step["details"] for step in reversed(self.report["steps"]) if step["details"] is not None), None)

    def _unless_rejected(self: RunT) -> RunT:
        if self.passed:
            return self
        error = RejectedError(self._rejection)
        error.result = self
        raise error


class Transformed(Run, Generic[FrameT]):
    """What `transform` gives."""

    rows: FrameT
    """The rows that left the last step, as the kind of table that came in."""
    outputs: dict[str, FrameT]
    """The other tables that the steps wrote, by name."""

    def __init__(self, outcome: _native.Outcome, like: Callable[[_native.Frame], FrameT]) -> None:
        super().__init__(outcome)
        self._unless_rejected()
        self.rows = like(outcome.rows)
        self.outputs = {name: like(rows) for name, rows in outcome.outputs.items()}


class Scrubbed(Transformed[FrameT]):
    """What `scrub` gives. Its `details` list what each rule found."""

    @property
    def quarantine(self) -> FrameT:
        """The rows that were removed, each with the reason."""
        return self.outputs["quarantine"]


class Validated(Run):
    """What `validate` gives. Its `details` have the result of each statement."""

    def __bool__(self) -> bool:
        return self.passed


class Profile(Details, Generic[FrameT]):
    """What `profile` gives. Its details have the number of `rows`, the `columns`, and `proposals` for cleaning."""

    def __init__(self, native: _native.Profile, like: Callable[[_native.Frame], FrameT]) -> None:
        super().__init__(native.described())
        self._native = native
        self._like = like

    @cached_property
    def _drafted(self) -> tuple[str, dict[str, _native.Frame], _native.Frame]:
        return self._native.draft_rules()

    @property
    def rules(self) -> dict[str, Any]:
        """Drafted rules: `scrub(rows, profile.rules, references=profile.references)`."""
        return dict(json.loads(self._drafted[0]))

    @property
    def references(self) -> dict[str, FrameT]:
        """The tables in which those rules look values up."""
        return {name: self._like(values) for name, values in self._drafted[1].items()}

    @property
    def summary(self) -> FrameT:
        """Those rules as a table, with a row for each column."""
        return self._like(self._drafted[2])

    def schema(self, name: str = "table") -> dict[str, Any]:
        """Drafts the options of a `schema` step."""
        return dict(json.loads(self._native.draft_schema(name)))

    def document(self, name: str = "table", options: Document | None = None) -> dict[str, Any]:
        """Drafts a document for `validate`, to be used with the same `options`."""
        return dict(json.loads(self._native.draft_validation(name, None if options is None else as_document(options))))
