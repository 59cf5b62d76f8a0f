"""The workbench, served by a process of its own for as long as this one lives."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Callable
from html import escape
from typing import IO, Generic, TypeVar

from . import _native
from ._progress import Progress, showing
from .errors import Diagnostic, UnavailableError
from .tables import FrameT

WorkbenchT = TypeVar("WorkbenchT", bound="Workbench")

# The servers that this process has started, by their folder.
_serving: dict[str, Workbench] = {}


class Workbench:
    """A server on this machine. It stops with `close()`, at the end of a `with` block, or when Python ends."""

    url: str
    """The link that signs you in."""

    def __init__(self, folder: str, *, page: str = "/", port: int = 0, browser: bool = True) -> None:
        import subprocess
        import webbrowser

        from .__main__ import program

        self.folder = folder
        arguments = ["-C", folder, "--quiet", "serve", "--host", "127.0.0.1", "--port", str(port)]
        self._process = subprocess.Popen(
            [*program("main_while_wanted"), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            # Without a token of the user's, the server makes one and puts it in its link.
            env={name: value for name, value in os.environ.items() if name != "MATCHBOOK_TOKEN"},
            # Ctrl-C in a notebook is meant for the cell that runs.
            start_new_session=True,
        )
        try:
            site, _, token = self._await_link().partition("#")
        except BaseException:
            self.close()
            raise
        self.url = f"{site}?next={page}#{token}"
        _serving[os.path.realpath(folder)] = self
        atexit.register(self.close)
        if browser:
            # A browser in a terminal would not come back until it is closed.
            threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()

    def _await_link(self) -> str:
        output = self._process.stdout
        assert output is not None
        said = []
        for line in output:
            if line.startswith("Sign in"):
                # A full pipe would block the server.
                threading.Thread(target=_discard, args=[output], daemon=True).start()
                return str(line.split()[-1])
            said.append(line)
        output.close()
        text = "".join(said).strip() or "the server did not start"
        raise UnavailableError([Diagnostic("error", text.removeprefix("error: "), None, None, None, text)])

    def close(self) -> None:
        """Stops the server. What was decided is on disk already."""
        atexit.unregister(self.close)
        if _serving.get(os.path.realpath(self.folder)) is self:
            del _serving[os.path.realpath(self.folder)]
        # Closing the pipe is not enough if a fork of this process holds it too.
        self._process.terminate()
        if self._process.stdin:
            self._process.stdin.close()
        self._process.wait()

    def __enter__(self: WorkbenchT) -> WorkbenchT:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"The workbench is at {self.url}" if self._process.poll() is None else "The workbench has stopped."

    def _repr_html_(self) -> str:
        if self._process.poll() is not None:
            return repr(self)
        return f'<a href="{escape(self.url)}" target="_blank">Open the workbench</a> on {escape(self.folder)}'


class Review(Workbench, Generic[FrameT]):
    """The workbench on the doubtful pairs of a result."""

    def __init__(
        self, folder: str, like: Callable[[_native.Frame], FrameT], *, page: str, port: int, browser: bool
    ) -> None:
        super().__init__(folder, page=page, port=port, browser=browser)
        self._like = like

    def labels(self, *, progress: Progress = None) -> FrameT:
        """The labels that the match had, and the decisions made since. Pass them as `labels`.

        It can be called at any time, even once the server has stopped.
        """
        with showing(progress, "labels") as show:
            return self._like(_native.review_labels(self.folder, show))


def close_review(folder: str) -> None:
    """Running a notebook's cell again must not find its own earlier server in the way."""
    earlier = _serving.get(os.path.realpath(folder))
    if isinstance(earlier, Review):
        earlier.close()


def _discard(output: IO[str]) -> None:
    with output:
        for _ in output:
            pass
