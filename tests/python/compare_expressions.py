"""Run generated expressions through matchbook and through this Python, and compare the results.

    compare_expressions.py BINARY [--count 3000] [--seed 1]

Each expression is run on a few rows. Both must give the same `repr`, or both must fail.
"""

import argparse
import datetime
import json
import math
import random
import re
import string
import subprocess
import sys
import tempfile
import unicodedata
import warnings
from pathlib import Path

ROWS = [
    {"a": "Jean-Noël  d'ÉTÉ ", "b": "12 rue du Pavé", "n": "42", "x": "2.675", "d": "19480309"},
    {"a": "", "b": " ", "n": "-7", "x": "-0.5", "d": "20000229"},
    {"a": "straße\tŒuf\n", "b": "a,b,,c;2A004", "n": "0", "x": "1e16", "d": "19991231"},
    {"a": "aaa", "b": 'ab "a" ba_1', "n": "1234567", "x": "0.00001234", "d": "19000101"},
]

# {S} stands for any expression of kind S. Doubled braces are the expression's own.
GRAMMAR = {
    "S": [
        "({S} + {S})", "({S} * {k})", "{S}[{k}]", "{S}[{k}:]", "{S}[:{k}]", "{S}[{k}:{k}]", "{S}[{k}:{k}:{k}]",
        "{S}[::-1]",
        "{S}.upper()", "{S}.lower()", "{S}.title()", "{S}.capitalize()", "{S}.swapcase()", "{S}.casefold()",
        "{S}.strip()", "{S}.lstrip({s})", "{S}.rstrip({s})", "{S}.strip({s})", "{S}.removeprefix({s})",
        "{S}.removesuffix({s})", "{S}.replace({s}, {s})", "{S}.replace({s}, {s}, {k})", "{s}.join({L})",
        "{S}.zfill({w})",
        "{S}.ljust({w})", "{S}.rjust({w}, '*')", "{S}.center({w}, '.')", "str({X})", "repr({X})", "{L}[{k}]",
        "({S} if {B} else {S})", "({S} or {S})", "({S} and {S})", "format({I}, {i})", "format({F}, {f})",
        "format({S}, {t})", "'<{{}}|{{!r:>9}}|{{k[0]}}>'.format({X}, {S}, k={L})", "f'{{a:{{len(n)}}.2}}{{n!r}}{{x=}}'",
        "({p} % ({I}, {F}))", "('%-6s|%r|%%' % ({X}, {S}))", "re.sub({R}, {r}, {S})", "re.sub({R}, {s}, {S}, {c})",
        "re.sub({R}, lambda m: m.group().upper(), {S}, flags={g})", "re.search({R}, {S}).group({c})", "re.escape({S})",
        "max({L})", "min({L}, key=len, default={s})", "json.dumps({J})", "json.dumps({J}, ensure_ascii=False)",
        "{D}.strftime('%d/%m/%Y %H:%M %j %a %B')", "{D}.isoformat()", "str({D} - {D})", "format({D}, '%Y%m')",
        "unicodedata.normalize('NFKD', {S}).encode('ascii', 'ignore').decode()", "next((w for w in {L} if w), {s})",
        "{S}.translate(str.maketrans('aé', 'eo', ' '))", "{M}.get({s}, {s})", "{S}.encode().hex()",
    ],
    "I": [
        "({I} + {I})", "({I} - {I})", "({I} * {k})", "({I} // {I})", "({I} % {I})", "({k} ** {c})", "({I} & {I})",
        "({I} | {k})", "({I} ^ {k})", "({I} << {c})", "({I} >> {k})", "(-{I})", "(~{I})", "abs({I})", "len({S})",
        "len({L})", "int({S})", "int({F})", "round({F})", "round({I}, {k})", "{S}.find({s})", "{S}.rfind({s}, {k})",
        "{S}.find({s}, {k}, {k})", "{S}.index({s})", "{S}.count({s})", "{L}.count({s})", "{L}.index({s})", "sum({N})",
        "max({I}, {I})", "math.floor({F})", "math.ceil({F})", "({B} + {B})", "({D} - {D}).days", "{D}.weekday()",
        "{D}.year", "{D}.toordinal()", "ord({S}[0])", "re.search({R}, {S}).end()", "len(set({L}) & set({L}))",
    ],
    "F": [
        "({F} + {F})", "({F} - {I})", "({F} * {F})", "({F} / {F})", "({I} / {I})", "({F} // {F})", "({F} % {F})",
        "(abs({F}) ** {k})", "(-{F})", "round({F}, {k})", "round({F}, 2)", "float({S})", "float({I})", "math.sqrt({F})",
        "math.log({F})", "min({F}, {F})", "({D} - {D}).total_seconds()",
    ],
    "B": [
        "({X} == {X})", "({X} != {X})", "({X} < {X})", "({I} <= {F})", "({I} < {I} <= {I})", "({S} >= {S})",
        "({L} < {L})",
        "({s} in {S})", "({S} not in {L})", "({I} in {N})", "({s} in {M})", "(not {X})", "({B} and {B})", "({B} | {B})",
        "bool({X})", "{S}.startswith({s})", "{S}.endswith(({s}, {s}))", "{S}.startswith({s}, {k})", "{S}.isdigit()",
        "{S}.isalpha()", "{S}.isalnum()", "{S}.isupper()", "{S}.islower()", "{S}.istitle()", "{S}.isspace()",
        "any(int(w) for w in {L})", "all(w.isalpha() for w in {L})", "(re.match({R}, {S}) is None)",
        "bool(re.fullmatch({R}, {S}, {g}))", "isinstance({X}, (int, str))", "(type({X}) == list)", "({D} < {D})",
        "(set({L}) <= set({L}))",
    ],
    "L": [
        "{S}.split()", "{S}.split({s})", "{S}.split({s}, {k})", "{S}.split(None, {k})", "{S}.rsplit({s}, {k})",
        "{S}.rsplit(None, {k})", "{S}.splitlines()", "list({S})", "list({S}.partition({s}))",
        "list({S}.rpartition({s}))",
        "[{S}, *{L}]", "({L} + {L})", "({L} * {k})", "{L}[{k}:{k}]", "{L}[{k}::{k}]", "sorted({L})",
        "sorted({L}, key=len, reverse={B})", "sorted({L}, key=str.lower)", "list(reversed({L}))",
        "sorted(set({L}) ^ set({L}))",
        "[w + {s} for w in {L} if w != {s}]", "[c for w in {L} for c in w[:2]]", "list(filter(None, {L}))",
        "list(map(str, {N}))", "list(dict.fromkeys({L}))", "[p + q for p, q in zip({L}, {L})]", "list({M}.values())",
        "re.split({R}, {S})", "re.findall({R}, {S}, {g})", "[m[0] for m in re.finditer({R}, {S})]",
    ],
    "N": [
        "[{I}, {I}]", "list(range({k}, {w}, {k}))", "[len(w) for w in {L}]", "[i for i, w in enumerate({L}, {k}) if w]",
        "list(divmod({I}, {I}))", "sorted({N})",
    ],
    "M": ["{{{s}: {S}, {s}: {S}}}", "{{w: w[:1] for w in {L}}}", "dict(zip({L}, {L}))", "{{**{M}, 'a': {S}}}",
          "({M} | {M})"],
    "D": ["({D} + datetime.timedelta(days={k}, hours={w}))", "{D}.replace(month={w})", "max({D}, {D})"],
    "J": ["{S}", "{I}", "{F}", "{B}", "{L}", "{M}", "None", "[{J}, {J}]"],
    "X": ["{J}", "{J}", "{J}", "{D}", "({X},)", "{D}.date()", "({D} - {D})", "{S}.encode()"],
}  # fmt: skip
LEAVES = {
    "S": ["a", "b", "n", "x", "a", "b", "row['a']", "'Zoé'"],
    "I": ["int(n)", "len(a)", "3", "(-2)", "10"],
    "F": ["float(x)", "0.1", "2.5", "(-1.005)", "float(n)"],
    "B": ["True", "False", "(a < b)"],
    "L": ["b.split(' ')", "a.split()", "['b', 'A', 'b']", "list(b)"],
    "N": ["[3, 1]", "[int(n)]"],
    "M": ["{'a': a}"],
    "D": ["datetime.datetime.strptime(d, '%Y%m%d')", "datetime.datetime(1970, 1, 31, 10, 5)"],
    "J": ["a", "None"],
    "X": ["a", "int(n)", "float(x)", "None"],
    "k": ["0", "1", "2", "3", "(-1)", "(-2)", "(-5)", "9"],
    "c": ["0", "1", "2"],
    "w": ["0", "2", "5", "8", "21"],
    "s": ["''", "' '", "'a'", "','", "'aa'", "'é'", "'2'", "'a '"],
    "g": ["0", "re.I", "re.M", "re.S", "re.A", "re.X"],
    "r": ["''", "'-'", r"r'<\g<0>>'", r"r'\n\\\.'"],
}
PIECES = {
    "i": [["", "<", "*^", "=", "0>"], ["", "+", " "], ["", "#"], ["", "7", "012"], ["", ",", "_"], ["", "d", "x",
          "b", "f"]],
    "f": [["", "<", "*^"], ["", "+"], ["", "9", "012"], ["", ","], ["", ".0", ".2", ".12"], ["", "f", "e", "g",
          "G", "%"]],
    "t": [["", "<", ">", "é^"], ["", "6", "20"], ["", ".2"], ["", "s"]],
    "p": [["%"], ["", "-", "0", "+"], ["", "6"], ["d", "s", "x", ".3d"], [" %"], ["", "08", "-9"], ["f", ".1f",
          "e", "g", "d"]],
}  # fmt: skip
ATOMS = [
    "a", "é", r"\ ", ".", r"\d", r"\w", r"\W", r"\s", "[a-e]", "[^a ]", r"[\w-]", "[]a[]", "[,;&&]", r"\.", "{",
    r"\<", "(a|ab)",
    r"(\w)", "(?:a|b)", "(?i:É)", r"\x41",
]  # fmt: skip
ASSERTIONS = ["^", "$", r"\b", r"\Z", r"\A", "(?=a)", r"(?!\d)", "(?<=a)", r"(?<!\s)"]


def pattern(rng: random.Random) -> str:
    def item() -> str:
        if rng.random() < 0.25:
            return rng.choice(ASSERTIONS)
        return rng.choice(ATOMS) + rng.choice(["", "", "", "+", "*", "?", "+?", "{2}", "{,2}"])

    return repr("".join(item() for _ in range(rng.randint(1, 3))))


def generate(rng: random.Random, kind: str, depth: int) -> str:
    if kind == "R":
        return pattern(rng)
    if kind in PIECES:
        return repr("".join(rng.choice(piece) for piece in PIECES[kind]))
    if kind not in GRAMMAR or depth == 0:
        return rng.choice(LEAVES[kind])
    parts = string.Formatter().parse(rng.choice(GRAMMAR[kind]))
    return "".join(text + (generate(rng, hole, rng.randrange(depth)) if hole else "") for text, hole, _, _ in parts)


def in_python(source: str, row: dict[str, str]) -> str:
    modules = {"re": re, "math": math, "json": json, "datetime": datetime, "unicodedata": unicodedata}
    try:
        return repr(eval(source, {**modules, **row, "row": row}))
    except Exception:
        return "fails"


def in_matchbook(binary: Path, sources: list[str]) -> list[dict[str, str]]:
    block = "try:\n  cell = repr({})\nexcept OverflowError:\n  cell = 'overflows'\nexcept:\n  cell = 'fails'"
    steps = [{"eval": [{f"e{at}": block.format(source)} for at, source in enumerate(sources)]}]
    datasets = {name: {"connector": "upload", "table": f"{name}.json"} for name in ("rows", "results")}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, content in {
            "conf/compare.yml": {
                "datasets": datasets,
                "recipes": {"it": {"input": "rows", "output": "results", "steps": steps}},
            },
            "upload/rows.json": ROWS,
        }.items():
            (folder / name).parent.mkdir()
            (folder / name).write_text(json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8")
        run = subprocess.run([binary.resolve(), "-C", folder, "run", "it"], capture_output=True, text=True, check=False)
        if run.returncode:
            sys.exit(run.stderr)
        results: list[dict[str, str]] = json.loads((folder / "upload/results.json").read_text(encoding="utf-8"))
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--count", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    rng = random.Random(args.seed)
    sources = [generate(rng, rng.choice("SSSIFBLLX"), 3) for _ in range(args.count)]
    passed, failed, overflows = 0, 0, 0
    for start in range(0, len(sources), 1000):
        chunk = sources[start : start + 1000]
        results = in_matchbook(args.binary, chunk)
        for at, source in enumerate(chunk):
            pairs = [(row, in_python(source, row), result[f"e{at}"]) for row, result in zip(ROWS, results, strict=True)]
            # Our integers have 64 bits, and say so when that is too few.
            overflows += any(ours == "overflows" for *_, ours in pairs)
            wrong = [(row, theirs, ours) for row, theirs, ours in pairs if ours not in (theirs, "overflows")]
            passed, failed = passed + (not wrong), failed + bool(wrong)
            for row, theirs, ours in wrong[:1]:
                print(f"{source}\n  on {row}\n  Python:    {theirs}\n  matchbook: {ours}")
    print(f"{overflows} expressions went past 64 bits on some row")
    print(f"{passed} passed, {failed} failed")
    sys.exit(failed > 0 or overflows > len(sources) // 50)


if __name__ == "__main__":
    main()
