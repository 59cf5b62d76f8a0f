"""Written by `make reference` from the steps' declarations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _matching, _quality
from ._calls import Document
from ._progress import Progress
from .matches import Deduplicated, Linked
from .results import Profile, Scrubbed, Validated
from .tables import FrameT, Location, Path


def link(
    left: FrameT | Location,
    right: Any,
    *,
    matches: Literal["many", "best", "one_to_one"] | None = None,
    candidates: Literal["memory", "index"] | None = None,
    id: str | Mapping[str, Any] | None = None,
    on: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] | None = None,
    subject: Literal["person", "event", "address", "organisation", "value", "thing"] | None = None,
    exact: str
    | Mapping[str, Any]
    | Sequence[str | Mapping[str, Any]]
    | Sequence[str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]]
    | None = None,
    block: str
    | Mapping[str, Any]
    | Sequence[str | Mapping[str, Any]]
    | Sequence[str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]]
    | None = None,
    veto: str | Sequence[str] | None = None,
    sure_if: str | Sequence[str] | None = None,
    threshold: float | None = None,
    sure: float | None = None,
    doubtful: float | None = None,
    review: Location | None = None,
    review_sample: int | None = None,
    questions: Location | None = None,
    labels: Any = None,
    audit: Any = None,
    audit_size: int | None = None,
    audit_seed: int | None = None,
    what_changed: Location | None = None,
    model: Mapping[str, Any] | Path | None = None,
    save_model: Path | None = None,
    prefix: str | None = None,
    workspace: Path | None = None,
    progress: Progress = None,
) -> Linked[FrameT]:
    """Finds each row in another dataset, with no rules and no labels.

    Adds the columns of the accepted hit, prefixed `hit_`, then `match_probability`, `match_status` (`sure`,
    `doubtful` or `none`) and `match_reason`. A doubtful row with no accepted hit has its best candidate in
    `candidate_id`, `candidate_probability` and `candidate_reason`.

    Args:
        left: The rows to look for: a frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or a path.
        right: Where to look.
        matches: `best`: one hit for a row at most. `one_to_one`: no hit serves twice either. `many`: a row for every
            hit. By default, `best`.
        candidates: `index` asks the dataset's index for candidates, instead of loading it. It needs `model`, and can be
            sharded.
        id: The column that names the rows, or `{left, right}`. It is never evidence.
        on: The fields to compare: column names, or `{left, right, role, compare, any, label}`. By default, all that can
            serve.
        subject: What kind of thing a row is; by default it is inferred. With `on`, it makes those the only fields.
        exact: Lists of columns. Rows that agree on all those of one list match, whatever the rest says.
        block: Lists of columns. Rows that agree on all those of one list are compared, besides the usual candidates.
        veto: Conditions that rule a pair out. The other row's columns start with `hit_`.
        sure_if: Conditions of which one must hold for a match to be sure.
        threshold: The probability from which a match is accepted: 0.5 by default.
        sure: The probability from which a match is sure: 0.99 by default.
        doubtful: The probability from which a rejected candidate leaves a doubt: 0.05 by default.
        review: A file that gets the doubtful pairs, or a workspace's dataset, whose decisions then bind.
        review_sample: How many sure pairs join the doubtful ones, to measure errors: 100 by default.
        questions: A file or a dataset that gets the pairs whose answers would teach most. The answers that it holds are
            kept, and used.
        labels: A table of answers, with the columns `id`, `hit_id` and `review_verdict`.
        audit: An `audit()` with its answers, which measure the result. A new file gets a sample to answer.
        audit_size: How many pairs an audit draws: 300 by default.
        audit_seed: Another number draws another sample: 0 by default.
        what_changed: A file that gets the new, changed and gone matches. It needs `workspace`.
        model: Uses a result's `model`, or a model's file, instead of training.
        save_model: Saves what was learned in this file.
        prefix: Goes before the name of each column that the step adds.
        workspace: A workspace that keeps the run's report and `entities`, and has decisions.
        progress: Whether to draw a bar, or a function to call with the share read and the rows.
    """
    given = {
        "matches": matches,
        "candidates": candidates,
        "id": id,
        "on": on,
        "subject": subject,
        "exact": exact,
        "block": block,
        "veto": veto,
        "sure_if": sure_if,
        "threshold": threshold,
        "sure": sure,
        "doubtful": doubtful,
        "review": review,
        "review_sample": review_sample,
        "questions": questions,
        "labels": labels,
        "audit": audit,
        "audit_size": audit_size,
        "audit_seed": audit_seed,
        "what_changed": what_changed,
        "model": model,
        "save_model": save_model,
        "prefix": prefix,
    }
    return _matching.link(left, right, given, workspace, progress)


def dedupe(
    rows: Mapping[str, FrameT | Location] | FrameT | Location,
    *,
    distinct: str | Sequence[str] | None = None,
    entities: str | None = None,
    changes: Location | None = None,
    incremental: bool | None = None,
    id: str | Mapping[str, Any] | None = None,
    on: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] | None = None,
    subject: Literal["person", "event", "address", "organisation", "value", "thing"] | None = None,
    exact: str
    | Mapping[str, Any]
    | Sequence[str | Mapping[str, Any]]
    | Sequence[str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]]
    | None = None,
    block: str
    | Mapping[str, Any]
    | Sequence[str | Mapping[str, Any]]
    | Sequence[str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]]
    | None = None,
    veto: str | Sequence[str] | None = None,
    sure_if: str | Sequence[str] | None = None,
    threshold: float | None = None,
    sure: float | None = None,
    doubtful: float | None = None,
    review: Location | None = None,
    review_sample: int | None = None,
    questions: Location | None = None,
    labels: Any = None,
    audit: Any = None,
    audit_size: int | None = None,
    audit_seed: int | None = None,
    what_changed: Location | None = None,
    model: Mapping[str, Any] | Path | None = None,
    save_model: Path | None = None,
    prefix: str | None = None,
    workspace: Path | None = None,
    progress: Progress = None,
) -> Deduplicated[FrameT]:
    """Finds the rows that are the same person or thing, with no rules and no labels.

    Adds `cluster_id`, `cluster_size`, `match_probability` and `match_status` (`sure`, `doubtful` or `none`). A new
    cluster takes the id of its first row, or else that row's number. A row that was nearly put with another has it
    in `candidate_id`, `candidate_probability` and `candidate_reason`.

    Args:
        rows: The table: a frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or a path. A dict of them has
            several sources by name, each with its own columns.
        distinct: The sources that are free of duplicates, so that a cluster holds one of their rows at most.
        entities: A name under which the clusters are kept, so that their ids last from run to run. It needs `id`.
        changes: A file or a dataset that gets the merges and splits since the last run. It needs `entities`.
        incremental: Matches only the new and changed rows against the stored entities, with the stored model.
        id: The column that names the rows, or `{left, right}`. It is never evidence.
        on: The fields to compare: column names, or `{left, right, role, compare, any, label}`. By default, all that can
            serve.
        subject: What kind of thing a row is; by default it is inferred. With `on`, it makes those the only fields.
        exact: Lists of columns. Rows that agree on all those of one list match, whatever the rest says.
        block: Lists of columns. Rows that agree on all those of one list are compared, besides the usual candidates.
        veto: Conditions that rule a pair out. The other row's columns start with `hit_`.
        sure_if: Conditions of which one must hold for a match to be sure.
        threshold: The probability from which a match is accepted: 0.5 by default.
        sure: The probability from which a match is sure: 0.99 by default.
        doubtful: The probability from which a rejected candidate leaves a doubt: 0.05 by default.
        review: A file that gets the doubtful pairs, or a workspace's dataset, whose decisions then bind.
        review_sample: How many sure pairs join the doubtful ones, to measure errors: 100 by default.
        questions: A file or a dataset that gets the pairs whose answers would teach most. The answers that it holds are
            kept, and used.
        labels: A table of answers, with the columns `id`, `hit_id` and `review_verdict`.
        audit: An `audit()` with its answers, which measure the result. A new file gets a sample to answer.
        audit_size: How many pairs an audit draws: 300 by default.
        audit_seed: Another number draws another sample: 0 by default.
        what_changed: A file that gets the new, changed and gone matches. It needs `workspace`.
        model: Uses a result's `model`, or a model's file, instead of training.
        save_model: Saves what was learned in this file.
        prefix: Goes before the name of each column that the step adds.
        workspace: A workspace that keeps the run's report and `entities`, and has decisions.
        progress: Whether to draw a bar, or a function to call with the share read and the rows.
    """
    given = {
        "distinct": distinct,
        "entities": entities,
        "changes": changes,
        "incremental": incremental,
        "id": id,
        "on": on,
        "subject": subject,
        "exact": exact,
        "block": block,
        "veto": veto,
        "sure_if": sure_if,
        "threshold": threshold,
        "sure": sure,
        "doubtful": doubtful,
        "review": review,
        "review_sample": review_sample,
        "questions": questions,
        "labels": labels,
        "audit": audit,
        "audit_size": audit_size,
        "audit_seed": audit_seed,
        "what_changed": what_changed,
        "model": model,
        "save_model": save_model,
        "prefix": prefix,
    }
    return _matching.dedupe(rows, given, workspace, progress)


def scrub(
    rows: FrameT | Location,
    rules: Document,
    *,
    references: Mapping[str, Any] | None = None,
    profile: Mapping[str, Any] | None = None,
    report_rows: int | None = None,
    workspace: Path | None = None,
    progress: Progress = None,
) -> Scrubbed[FrameT]:
    """Applies scrub rules in order: checks columns, repairs or replaces bad cells, removes bad or repeated rows, mends
    sessions, hashes and encrypts. The rules are described in the manual's page `scrub`.

    Args:
        rows: The table: a frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or a path.
        rules: A list of rules, a rules document, or its path.
        references: The table of each `original_reference` that is not a file's name.
        profile: Limits on the work.
        report_rows: How many of its rows each entry of the report lists; 100 by default.
        workspace: A workspace that keeps the run's report and `entities`, and has decisions.
        progress: Whether to draw a bar, or a function to call with the share read and the rows.
    """
    given = {"references": references, "profile": profile, "report_rows": report_rows}
    return _quality.scrub(rows, rules, given, workspace, progress)


def validate(
    rows: Any,
    document: Document,
    *,
    options: Document | None = None,
    save_to: Path | None = None,
    exception_level: int | None = None,
    variables: Mapping[str, Any] | None = None,
    raise_exception: bool = True,
    workspace: Path | None = None,
    progress: Progress = None,
) -> Validated:
    """Tests a table against a validation document. A failed critical statement raises `RejectedError`.

    Args:
        rows: The table: a frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or a path.
        document: The document, or its path.
        options: The columns' types, or their path. Without them, a column is a number or else text.
        save_to: The folder that keeps every result.
        exception_level: The lowest severity at which a failed statement rejects the run; 5 by default.
        variables: Values for the document's templates.
        raise_exception: False gives the result even if it has not `passed`.
        workspace: A workspace that keeps the run's report and `entities`, and has decisions.
        progress: Whether to draw a bar, or a function to call with the share read and the rows.
    """
    given = {
        "options": options,
        "save_to": save_to,
        "exception_level": exception_level,
        "variables": variables,
        "raise_exception": raise_exception,
    }
    return _quality.validate(rows, document, given, workspace, progress)


def profile(
    rows: FrameT | Location,
    *,
    strict: bool | None = None,
    clean_threshold: float | None = None,
    outlier_threshold: float | None = None,
    maximum_string_length: int | None = None,
    min_occurrences: int | None = None,
    min_references: int | None = None,
    max_references: int | None = None,
    large_sample_size: int | None = None,
    small_sample_size: int | None = None,
    workspace: Path | None = None,
    progress: Progress = None,
) -> Profile[FrameT]:
    """Describes every column from all the rows, and drafts scrub rules, a schema or a validation document.

    Args:
        rows: The table: a frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or a path.
        strict: Takes what is rare for wrong: a few blanks, repeats or unusual values then fail the drafted rules.
        clean_threshold: The share of cells that must fit a type, a list or a rule. By default, `0.95`.
        outlier_threshold: Leaves out of a number's range what is this many standard deviations from the mean.
        maximum_string_length: The most that a drafted String rule allows. By default, `1024`.
        min_occurrences: How often a value must occur to count as a category. By default, `5`.
        min_references: With fewer categories, a regular expression is drafted instead of a Lookup. By default, `20`.
        max_references: With more categories, a column is free text. By default, `1000`.
        large_sample_size: The first rows, on which a key or a session is confirmed. By default, `10000`.
        small_sample_size: The first rows, on which each set of columns is tried as a key. By default, `1000`.
        workspace: A workspace that keeps the run's report and `entities`, and has decisions.
        progress: Whether to draw a bar, or a function to call with the share read and the rows.
    """
    given = {
        "strict": strict,
        "clean_threshold": clean_threshold,
        "outlier_threshold": outlier_threshold,
        "maximum_string_length": maximum_string_length,
        "min_occurrences": min_occurrences,
        "min_references": min_references,
        "max_references": max_references,
        "large_sample_size": large_sample_size,
        "small_sample_size": small_sample_size,
    }
    return _quality.profile(rows, given, workspace, progress)
