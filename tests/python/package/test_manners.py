"""It behaves as a Python library should."""

import inspect
import json
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matchbook as mb
import pytest
from matchbook import _native
from support import CHECKOUT, python

ROWS = [{"name": "Ana Roy"}, {"name": "Luc Fay"}]


def test_a_mistake_has_its_place_and_its_hint(clients: Any) -> None:
    with pytest.raises(LookupError) as raised:
        mb.dedupe(clients, on=["last_nme", "frist_name"])
    assert isinstance(raised.value, mb.NotFoundError)
    hints = [diagnostic.hint for diagnostic in raised.value.diagnostics]
    assert hints == ["did you mean `last_name`?", "did you mean `first_name`?"]
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    with pytest.raises(ValueError, match='(?s)a probability is above 0.*"threshold": 90'):
        mb.dedupe(clients, threshold=90)


def test_a_warning_points_at_the_caller(clients: Any) -> None:
    with pytest.warns(mb.MatchbookWarning, match="nothing can match") as caught:
        mb.link(clients, clients[:0])
    assert caught[0].filename == __file__


def test_a_panic_is_an_ordinary_exception() -> None:
    with pytest.raises(mb.InternalError, match="a fault in matchbook"):
        _native.Frame.from_lists([("short", [1])], 2, "rows", 0)
    assert mb.transform(ROWS, []).rows == ROWS


@contextmanager
def slow_recipe() -> Iterator[threading.Event]:
    """Makes `conf/` declare a recipe `slow` that cannot end before the event is set: another run holds its output."""
    import fcntl

    Path("conf").mkdir()
    Path("conf/slow.yml").write_text("""
datasets: {source: {connector: upload, table: in.csv}, result: {connector: upload, table: out.csv}}
recipes: {slow: {input: source, output: result}}""")
    mb.Workspace().write("source", ROWS)
    mb.Workspace().run("slow")
    Path("upload/out.csv").unlink()
    locks = [path.open() for path in Path(".matchbook/locks").iterdir()]
    for lock in locks:
        fcntl.flock(lock, fcntl.LOCK_EX)
    released = threading.Event()

    def release() -> None:
        released.wait(timeout=60)
        for lock in locks:
            lock.close()

    thread = threading.Thread(target=release)
    thread.start()
    try:
        yield released
    finally:
        released.set()
        thread.join()


def test_other_threads_run_meanwhile_and_a_bar_is_drawn_then_cleared(capsys: pytest.CaptureFixture[str]) -> None:
    with slow_recipe() as released:
        # The call can only end if this timer and the thread that it wakes get the GIL.
        threading.Timer(0.5, released.set).start()
        mb.Workspace().run("slow", progress=True)
    drawn = capsys.readouterr().err.split("\r")
    assert drawn[1].startswith("slow [") and drawn[-2].isspace()


def test_ctrl_c_stops_a_call_and_nothing_is_written() -> None:
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with slow_recipe(), pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        mb.Workspace().run("slow")
    assert not Path("upload/out.csv").exists()


def test_calls_from_several_threads_agree(everyone: Any) -> None:
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: mb.dedupe(everyone).rows, range(3))
    assert all(first.equals(other) for other in others)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_gets_an_error_and_does_not_hang() -> None:
    mb.transform(ROWS, [])
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        with pytest.raises(mb.UnavailableError, match="spawn"):
            pool.submit(mb.transform, ROWS, []).result()


def test_no_cell_reaches_a_temporary_file(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    # With no room for any file of some size, a call that wrote its rows or its report would fail.
    script = """
import resource, matchbook as mb
resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))
rows = [{"name": f"name {number}", "age": "old" if number % 2 else "7"} for number in range(100)]
assert len(mb.scrub(rows, [{"rule_type": "Number", "field": "age"}]).quarantine) == 50
assert len(mb.link(rows, rows).rows) == 100
"""
    done = python("-B", "-c", script)
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.iterdir()) == []


def test_importing_it_imports_no_other_package() -> None:
    script = "import sys; before = set(sys.modules); import matchbook; print(*set(sys.modules) - before)"
    imported = {name.split(".")[0] for name in python("-c", script).stdout.split()}
    assert imported - sys.stdlib_module_names == {"matchbook"}


def test_the_command_has_its_exit_statuses() -> None:
    assert python("-m", "matchbook", "--version").stdout == f"matchbook {mb.__version__}\n"
    assert python("-m", "matchbook", "run", "absent").returncode == 2


def test_the_signatures_are_those_of_the_steps() -> None:
    written = python(CHECKOUT / "python/write_steps.py").stdout
    formatted = python("-m", "ruff", "format", "-", input=written, cwd=CHECKOUT).stdout
    assert formatted == Path(inspect.getfile(mb.link)).read_text(), "run `make reference`"
    declared = json.loads(_native.declarations())["link"]["properties"]
    assert declared.keys() - inspect.signature(mb.link).parameters.keys() == {"dataset"}
    assert declared["threshold"]["description"] in str(mb.link.__doc__)
