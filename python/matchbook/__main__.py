"""The `matchbook` command."""

import os
import signal
import sys
import threading
from typing import NoReturn

from . import _native


def program(entry: str = "main") -> list[str]:
    """The command that calls `entry` in a new process. Unlike `-m`, it imports nothing from the current folder."""
    installed_in = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    paths = f"[*filter(None, sys.path), {installed_in!a}]"
    return [sys.executable, "-c", f"import sys; sys.path[:] = {paths}; from matchbook.__main__ import *; {entry}()"]


def main() -> NoReturn:
    # Python's own handler would only act once the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(program(), sys.argv[1:]))


def main_while_wanted() -> NoReturn:
    """The same, but it stops when its standard input closes: a server must not outlive the notebook that started it."""

    def watch() -> None:
        os.read(0, 1)
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
    main()


if __name__ == "__main__":
    main()
