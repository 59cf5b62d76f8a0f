"""Prints matchbook/_steps.py: the signatures and docstrings of the calls, from their steps' own declarations.

`make reference` runs it, so an option that a step gains is one of Python's too.
"""

import importlib.util
import json
import re
import textwrap
from pathlib import Path
from typing import Any, NamedTuple


class Parameter(NamedTuple):
    name: str
    annotation: str
    doc: str
    default: str = "None"


class Call(NamedTuple):
    module: str
    gives: str
    positional: list[Parameter]
    # The step's options that those stand for, or that the result does.
    left_out: tuple[str, ...] = ()
    more: tuple[Parameter, ...] = ()
    doc: str | None = None


TABLE = "FrameT | Location"
KINDS = "a frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or a path"
ROWS = Parameter("rows", TABLE, f"The table: {KINDS}.")
CALLS = {
    "link": Call(
        "_matching",
        "Linked[FrameT]",
        [Parameter("left", TABLE, f"The rows to look for: {KINDS}."), Parameter("right", "Any", "Where to look.")],
        left_out=("dataset",),
    ),
    "dedupe": Call(
        "_matching",
        "Deduplicated[FrameT]",
        [
            Parameter(
                "rows",
                f"Mapping[str, {TABLE}] | {TABLE}",
                f"{ROWS.doc} A dict of them has several sources by name, each with its own columns.",
            )
        ],
        left_out=("datasets", "source_names"),
    ),
    "scrub": Call(
        "_quality",
        "Scrubbed[FrameT]",
        [ROWS, Parameter("rules", "Document", "A list of rules, a rules document, or its path.")],
        left_out=("rules", "quarantine"),
    ),
    "validate": Call(
        "_quality",
        "Validated",
        [ROWS._replace(annotation="Any"), Parameter("document", "Document", "The document, or its path.")],
        left_out=("document",),
        more=(Parameter("raise_exception", "bool", "False gives the result even if it has not `passed`.", "True"),),
        doc="Tests a table against a validation document. A failed critical statement raises `RejectedError`.",
    ),
    "profile": Call(
        "_quality",
        "Profile[FrameT]",
        [ROWS],
        doc="Describes every column from all the rows, and drafts scrub rules, a schema or a validation document.",
    ),
}
# A recipe names a dataset or a model where Python takes the thing itself: its type, and a doc if the step's won't do.
OWN_WAY = {
    "review": ("Location", "A file that gets the doubtful pairs, or a workspace's dataset, whose decisions then bind."),
    "questions": ("Location", None),
    "changes": ("Location", None),
    "what_changed": ("Location", "A file that gets the new, changed and gone matches. It needs `workspace`."),
    "labels": ("Any", None),
    "audit": ("Any", "An `audit()` with its answers, which measure the result. A new file gets a sample to answer."),
    "model": ("Mapping[str, Any] | Path", "Uses a result's `model`, or a model's file, instead of training."),
    "save_model": ("Path", "Saves what was learned in this file."),
    "references": ("Mapping[str, Any]", "The table of each `original_reference` that is not a file's name."),
    "options": ("Document", "The columns' types, or their path. Without them, a column is a number or else text."),
    "save_to": ("Path", "The folder that keeps every result."),
}
SHARED = [
    Parameter("workspace", "Path | None", "A workspace that keeps the run's report and `entities`, and has decisions."),
    Parameter("progress", "Progress", "Whether to draw a bar, or a function to call with the share read and the rows."),
]
HEAD = '''"""Written by `make reference` from the steps' declarations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _matching, _quality
from ._calls import Document
from ._progress import Progress
from .matches import Deduplicated, Linked
from .results import Profile, Scrubbed, Validated
from .tables import FrameT, Location, Path
'''
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "object": "Mapping[str, Any]"}
WIDTH = 120


def alternatives(schema: Any) -> list[Any]:
    nested = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if nested:
        return [leaf for part in nested for leaf in alternatives(part)]
    types = schema.get("type")
    return [schema | {"type": name} for name in types] if isinstance(types, list) else [schema]


def annotation(schema: Any) -> str:
    """Without None."""
    choices: list[str] = []
    types = []
    for leaf in alternatives(schema):
        if "enum" in leaf or "const" in leaf:
            choices += filter(None, leaf.get("enum") or [leaf["const"]])
        elif leaf.get("type") == "array":
            types.append(f"Sequence[{annotation(leaf['items'])}]")
        elif leaf.get("type") != "null":
            types.append(SCALARS.get(leaf.get("type"), "Any"))
    literal = [f"Literal[{', '.join(map(json.dumps, dict.fromkeys(choices)))}]"] if choices else []
    return " | ".join(dict.fromkeys(literal + types))


def option(name: str, schema: Any) -> Parameter:
    own_type, own_doc = OWN_WAY.get(name, (None, None))
    doc = own_doc or " ".join(schema["description"].split()).rstrip(".") + "."
    if own_type and not own_doc:
        doc = doc.replace("A dataset", "A file or a dataset" if own_type == "Location" else "A table")
    if schema.get("default"):
        doc += f" By default, `{schema['default']}`."
    python_type = own_type or annotation(schema)
    return Parameter(name, python_type if python_type == "Any" else f"{python_type} | None", doc)


def function(name: str, call: Call, schema: Any) -> str:
    declared = [option(*entry) for entry in schema["properties"].items() if entry[0] not in call.left_out]
    options = [*declared, *call.more]
    signature = [f"{it.name}: {it.annotation}" for it in call.positional]
    signature += ["*", *(f"{it.name}: {it.annotation} = {it.default}" for it in options + SHARED)]
    summary = re.sub(r"`docs/(\w+)\.md`", r"the manual's page `\1`", call.doc or schema["description"])
    paragraphs = [textwrap.fill(paragraph, WIDTH - len('    """')) for paragraph in summary.split("\n\n")]
    arguments = [
        textwrap.fill(f"{it.name}: {it.doc}", WIDTH - 4, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for it in call.positional + options + SHARED
    ]
    doc = textwrap.indent("\n\n".join([*paragraphs, "\n".join(["Args:", *arguments])]), " " * 4).lstrip()
    passed = ", ".join(f'"{it.name}": {it.name}' for it in options)
    tables = ", ".join(it.name for it in call.positional)
    return (
        f"\n\ndef {name}({', '.join(signature)},) -> {call.gives}:\n"
        f'    """{doc}\n    """\n'
        f"    given = {{{passed}}}\n"
        f"    return {call.module}.{name}({tables}, given, workspace, progress)\n"
    )


def declarations() -> Any:
    """From the extension module alone, since the package cannot be imported without what this writes."""
    library = next((Path(__file__).parent / "matchbook").glob("_native*.so"))
    spec = importlib.util.spec_from_file_location("_native", library)
    assert spec and spec.loader
    native = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(native)
    return json.loads(native.declarations())


if __name__ == "__main__":
    schemas = declarations()
    print(HEAD + "".join(function(name, call, schemas[name]) for name, call in CALLS.items()), end="")
