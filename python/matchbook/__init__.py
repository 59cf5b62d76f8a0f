"""Cleans messy tables, and finds the rows that are the same person or thing.

    import matchbook as mb

    result = mb.link(clients, deaths, id="id")
    result.rows                  # the kind of frame that came in
    result.explain("c1", "d7")

A table is a frame of pandas, Polars, pyarrow or DuckDB, a list of dicts, or the path of a file.
"""

from ._native import VERSION
from ._steps import dedupe, link, profile, scrub, validate
from ._transform import transform
from .errors import (
    ConflictError,
    Diagnostic,
    ForbiddenError,
    InternalError,
    InvalidError,
    MatchbookError,
    MatchbookWarning,
    NotFoundError,
    RejectedError,
    StoppedError,
    TooLargeError,
    UnavailableError,
)
from .matches import Deduplicated, Linked
from .pages import Cluster, Details, Page
from .results import Profile, Run, Scrubbed, Transformed, Validated
from .tables import Dataset, File, Table
from .workbench import Review, Workbench
from .workspace import Workspace

__version__ = VERSION

__all__ = [
    "Cluster",
    "ConflictError",
    "Dataset",
    "Deduplicated",
    "Details",
    "Diagnostic",
    "File",
    "ForbiddenError",
    "InternalError",
    "InvalidError",
    "Linked",
    "MatchbookError",
    "MatchbookWarning",
    "NotFoundError",
    "Page",
    "Profile",
    "RejectedError",
    "Review",
    "Run",
    "Scrubbed",
    "StoppedError",
    "Table",
    "TooLargeError",
    "Transformed",
    "UnavailableError",
    "Validated",
    "Workbench",
    "Workspace",
    "dedupe",
    "link",
    "profile",
    "scrub",
    "transform",
    "validate",
]
