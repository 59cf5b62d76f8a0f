"""A progress bar on standard error, for a terminal or a notebook."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Show: TypeAlias = Callable[[float | None, int], object]
Progress: TypeAlias = bool | Show | None

WIDTH = 24
# A call that ends sooner shows no bar, unless it asked for one.
QUIET_SECONDS = 1.0
# The part that moves to and fro, once the input is read and the rest of the work has no known size.
MOVING = "====="


class Bar:
    def __init__(self, label: str, quiet_seconds: float) -> None:
        self._label = label
        self._started = time.monotonic()
        self._quiet_seconds = quiet_seconds
        self._ticks = 0
        self._widest = 0

    def __call__(self, fraction: float | None, rows: int) -> None:
        seconds = time.monotonic() - self._started
        if seconds < self._quiet_seconds:
            return
        self._ticks += 1
        if fraction is not None and fraction < 1:
            filled = "=" * int(fraction * WIDTH)
        else:
            room = WIDTH - len(MOVING)
            filled = " " * abs(room - (self._ticks + room) % (2 * room)) + MOVING
        line = f"{self._label} [{filled:{WIDTH}}] {seconds:.0f} s, {rows:,} rows read"
        self._widest = max(self._widest, len(line))
        print(f"\r{line:{self._widest}}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._widest:
            print(f"\r{'':{self._widest}}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def showing(progress: Progress, label: str) -> Iterator[Show | None]:
    """What the extension module calls ten times a second."""
    if callable(progress):
        yield progress
    elif progress or (progress is None and _is_watched()):
        bar = Bar(label, 0 if progress else QUIET_SECONDS)
        try:
            yield bar
        finally:
            bar.clear()
    else:
        yield None


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
