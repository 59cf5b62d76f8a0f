"""Matching on the traps of bench/, made small: accurate, honest about `sure`, and the same in disguise.

withstand_traps.py BINARY
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "bench"))

from panel import Figures, measure
from side_by_side import script

ROWS = 2000
LEAST_F1 = 0.97
# Where the tables themselves leave more doubt.
HARDER = {"one_name_column": 0.87, "few_in_common": 0.9, "three_systems": 0.93, "flats": 0.95}
LEAST_RIGHT_AMONG_SURE = 0.99
# With a few hundred matches, one pair is already a thousandth or two of F1.
MOST_MOVED = {"order": 0.01, "headers": 0.02}


def faults(name: str, found: dict[str | None, Figures]) -> list[str]:
    plain = found[None]
    checks = {
        "F1 is too low": plain["f1"] >= HARDER.get(name, LEAST_F1),
        "too many sure rows are wrong": all(it["sure"] >= LEAST_RIGHT_AMONG_SURE for it in found.values()),
        "too few rows are sure": plain["settled"] >= 0.5 or name == "one_name_column",
        "errors are underestimated": plain["wrong"] <= 3 * plain["expected"] + 10,
        "it warned": not plain["warned"],
        "the order of rows and columns matters": abs(found["order"]["f1"] - plain["f1"]) <= MOST_MOVED["order"],
        "headers matter": plain["f1"] - found["headers"]["f1"] <= MOST_MOVED["headers"],
    }
    return [f"{name}: {fault}: {found}" for fault, holds in checks.items() if not holds]


def main(binary: Path, scratch: Path) -> None:
    for generator in ["make_traps.py", "make_customers.py", "make_addresses.py"]:
        script(generator, scratch, "--rows", ROWS)

    def try_trap(trap: Path) -> list[str]:
        found = {}
        for disguise in [None, *MOST_MOVED]:
            with tempfile.TemporaryDirectory() as folder:
                found[disguise] = measure(binary, trap, Path(folder), disguise, answers=0, mistakes=False)
        return faults(trap.name, found)

    traps = sorted(scratch.iterdir())
    with ThreadPoolExecutor(2) as pool:
        failed = [fault for of_trap in pool.map(try_trap, traps) for fault in of_trap]
    if failed:
        sys.exit("\n".join(failed))
    print(f"{len(traps)} traps hold, plain and in disguise")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
