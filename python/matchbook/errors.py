"""What goes wrong: each exception and warning has the diagnostics that the command line would print."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .results import Run


class Diagnostic(NamedTuple):
    """One message: what is wrong, where, and what to try."""

    severity: str
    """`error` or `warning`."""
    message: str
    hint: str | None
    file: str | None
    line: int | None
    text: str
    """All of it as a terminal shows it, with the line quoted."""

    def __str__(self) -> str:
        return self.text


class MatchbookError(Exception):
    """The base of all our exceptions. A call reports all its mistakes together, in `diagnostics`."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics)).removeprefix("error: ")


class InvalidError(MatchbookError, ValueError):
    """An option, a table or a connection is bad."""


class RejectedError(MatchbookError):
    """The rows were read, and failed their checks."""

    result: Run | None = None
    """The report of the run, with what each check found."""


class NotFoundError(MatchbookError, LookupError):
    """There is no such column, row, dataset or file."""


class ConflictError(MatchbookError):
    """Someone else holds the thing, or has changed it."""


class ForbiddenError(MatchbookError):
    """The project may not use that."""


class TooLargeError(MatchbookError):
    """The input is past a stated limit."""


class UnavailableError(MatchbookError):
    """A disk or a service failed. The same call may work later."""


class StoppedError(MatchbookError):
    """Someone stopped the run. Ctrl-C raises `KeyboardInterrupt` instead."""


class InternalError(MatchbookError):
    """A fault in matchbook."""


class MatchbookWarning(UserWarning):
    """Something that may be wrong, though the call went on."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic

    def __str__(self) -> str:
        return str(self.diagnostic).removeprefix("warning: ")


def _exception(kind: str, diagnostics: str) -> MatchbookError:
    """The extension module calls this, with the name of an `ErrorKind` and JSON."""
    exception: type[MatchbookError] = globals().get(f"{kind}Error", MatchbookError)
    return exception([Diagnostic(**diagnostic) for diagnostic in json.loads(diagnostics)])
