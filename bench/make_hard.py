"""Write invented sets that are hard in other ways than those of make_people.py, with the truth beside them.

    make_hard.py DIR [SET...] [--rows 20000] [--seed 1]

typos       people with a typo in every field
census      two censuses ten years apart: ages, households, and columns that repeat each other
split_dates people whose birth date is in three columns, de-duplicated
residents   foreign residents, whose names go with their nationality and come in one column
payments    a ledger against a bank statement: amounts and dates drift, and standing orders recur
firms       companies with sparse columns and shared buildings, de-duplicated
strangers   two files with nobody in common, but with relatives and twins across them
"""

import argparse
import csv
import datetime
import random
from collections.abc import Callable
from pathlib import Path

from make_people import FIELDS, names, population, retyped, splice, typo

Row = dict[str, str]
Tables = dict[str, list[Row]]
TRADES = [
    "Services",
    "Consulting",
    "Transport",
    "Holdings",
    "Engineering",
    "Foods",
    "Motors",
    "Trading",
    "Media",
    "Care",
]
FORMS = ["Ltd", "Limited", "SARL", "GmbH", "Inc.", "& Co", ""]


def people(count: int, rnd: random.Random) -> list[Row]:
    return [
        {name: str(value) for name, value in row.items()} for row in population(count, rnd.randrange(1000)).to_dicts()
    ]


def skewed(values: list[str], rnd: random.Random) -> str:
    return values[int((len(values) + 1) ** rnd.random()) - 1]


def slip(text: str, rnd: random.Random, chance: float) -> str:
    return typo(text, rnd, "0123456789" if text.isdigit() else "abcdefghilmnoprstuy") if rnd.random() < chance else text


def blanked(row: Row, rnd: random.Random, **chances: float) -> Row:
    return {name: "" if rnd.random() < chances.get(name, 0) else value for name, value in row.items()}


def typos(count: int, rnd: random.Random) -> Tables:
    def copy(row: Row) -> Row:
        year = row["birth_date"][:3] + rnd.choice("0123456789")
        texts = {
            name: slip(row[name], rnd, 1) for name in ["last_name", "first_name", "birth_town", "postcode", "street"]
        }
        return row | texts | {"birth_date": year + row["birth_date"][4:]}

    everyone = people(count + count // 4, rnd)
    rnd.shuffle(everyone)
    return {"left": [copy(row) for row in everyone[-count // 2 :]], "right": everyone[:count]}


def census(count: int, rnd: random.Random) -> Tables:
    surnames, towns, jobs = names("last_names"), splice(names("last_names"), 300, rnd), splice(TRADES, 40, rnd)
    given = {"F": names("first_names_female")[:400], "M": names("first_names_male")[:400]}
    earlier: list[Row] = []
    later: list[Row] = []
    while len(earlier) < count:
        surname, town, head_age = skewed(surnames, rnd), rnd.randrange(len(towns)), rnd.randint(22, 70)
        next_town = town if rnd.random() < 0.7 else rnd.randrange(len(towns))
        for rank in range(rnd.randint(1, 6)):
            sex = "MF"[rank] if rank < 2 else rnd.choice("MF")
            age = head_age + rnd.randint(-4, 2) if rank < 2 else rnd.randint(0, min(head_age - 18, 25))
            person = {
                "surname": surname,
                "given_name": skewed(given[sex], rnd),
                "sex": sex,
                "entity": str(len(earlier)),
            }
            person["birthplace"] = towns[town if rnd.random() < 0.6 else rnd.randrange(len(towns))]
            job = skewed(jobs, rnd) if age > 15 else ""
            for table, place, years in [(earlier, town, 0), (later, next_town, 10 + rnd.choice([0, 0, 0, -1, 1]))]:
                where = {"parish": towns[place], "parish_code": str(1000 + place), "county": towns[place % 12]}
                written = {name: slip(person[name], rnd, 0.1) for name in ["surname", "given_name"]}
                job = job if rnd.random() < 0.7 else skewed(jobs, rnd)
                table.append(person | written | where | {"age": str(age + years), "occupation": job})
    return {"left": rnd.sample(later, count // 2), "right": rnd.sample(earlier, count * 3 // 4)}


def split_dates(count: int, rnd: random.Random) -> Tables:
    originals = population(count * 3 // 4, rnd.randrange(1000))
    rows = originals.to_dicts() + retyped(originals.sample(count // 4, seed=1), 2).to_dicts()

    def split(row: Row) -> Row:
        year, month, day = (row["birth_date"] or "--").split("-")
        kept = {
            "nom": row["last_name"],
            "prenom": row["first_name"],
            "ville": row["birth_town"],
            "entity": row["entity"],
        }
        return blanked(kept | {"jour": day.lstrip("0"), "mois": month.lstrip("0"), "annee": year}, rnd, jour=0.05)

    return {"records": [split(row) for row in rows]}


def residents(count: int, rnd: random.Random) -> Tables:
    stems = names("last_names")
    countries = [
        (name, splice(stems, 60, rnd), splice(stems, rnd.choice([30, 300, 3000]), rnd))
        for name in splice(stems, 25, rnd)
    ]
    rows: list[Row] = []
    for entity in range(count * 3 // 4):
        country, given, surnames = countries[int(26 ** rnd.random()) - 1]
        parts = [skewed(given, rnd), *([skewed(given, rnd)] if rnd.random() < 0.3 else []), skewed(surnames, rnd)]
        born = datetime.date(1950, 1, 1) + datetime.timedelta(rnd.randrange(20_000))
        born = born.replace(month=1, day=1) if rnd.random() < 0.1 else born
        person = {"nationality": country, "sex": "MF"[len(parts[0]) % 2], "entity": str(entity)}
        passport = f"P{rnd.randrange(10**8):08}"
        for _ in range(rnd.choice([1, 1, 1, 2])):
            words = [slip(part, rnd, 0.12) for part in (parts if rnd.random() < 0.8 else [parts[0], parts[-1]])]
            name = " ".join(words if rnd.random() < 0.8 else [words[-1].upper(), *words[:-1]])
            passport = passport if rnd.random() < 0.7 else f"P{rnd.randrange(10**8):08}"
            date = born if rnd.random() < 0.95 else born + datetime.timedelta(rnd.choice([-1, 10, 365]))
            row = person | {"name": name, "date_of_birth": date.isoformat(), "passport": passport}
            rows.append(blanked(row, rnd, passport=0.5, date_of_birth=0.03))
    return {"records": rows}


def payments(count: int, rnd: random.Random) -> Tables:
    payers = [f"{name} {rnd.choice(TRADES)}" for name in splice(names("last_names"), count // 8, rnd)]
    ledger: list[Row] = []
    bank: list[Row] = []
    while len(ledger) < count:
        payer, amount, start = rnd.choice(payers), round(rnd.lognormvariate(5, 1.3), 2), rnd.randrange(700)
        for month in range(rnd.choice([1, 1, 1, 1, 6])):
            day, entity = datetime.date(2021, 1, 1) + datetime.timedelta(start + 30 * month), str(len(ledger))
            ledger.append({"payee": payer, "date": day.isoformat(), "amount": f"{amount:.2f}", "entity": entity})
            paid = amount * (1 if rnd.random() < 0.5 else rnd.uniform(0.975, 1))
            day += datetime.timedelta(rnd.choice([0, 1, 1, 2, 3, 5]))
            memo = f"{rnd.choice(['SEPA', 'CARD', 'TRF', ''])} {slip(payer, rnd, 0.1).upper()[:18]}".strip()
            bank.append({"payee": memo, "date": day.isoformat(), "amount": f"{paid:.2f}", "entity": entity})
    return {"left": rnd.sample(bank, count // 2), "right": rnd.sample(ledger, count * 3 // 4)}


def firms(count: int, rnd: random.Random) -> Tables:
    stems = splice(names("last_names"), count // 2, rnd)
    buildings = people(count // 2, rnd)
    rows: list[Row] = []
    for entity in range(count * 3 // 5):
        name, building = f"{rnd.choice(stems)} {rnd.choice(TRADES)}", rnd.choice(buildings)
        firm = {"phone": f"0{rnd.randrange(10**9):09}", "vat": str(rnd.randrange(10**8, 10**9)), "entity": str(entity)}
        for _ in range(rnd.choice([1, 1, 2, 3])):
            where = building if rnd.random() < 0.85 else rnd.choice(buildings)
            written = slip(name if rnd.random() < 0.9 else name.split()[0], rnd, 0.2)
            row = firm | {
                "company": f"{written} {rnd.choice(FORMS)}".strip(),
                "address": slip(where["street"], rnd, 0.2),
            }
            rows.append(
                blanked(row | {"postcode": where["postcode"]}, rnd, phone=0.7, vat=0.8, address=0.3, postcode=0.3)
            )
    return {"records": rows}


def strangers(count: int, rnd: random.Random) -> Tables:
    everyone = [{name: row[name] for name in [*FIELDS, "entity"]} for row in people(2 * count, rnd)]
    rnd.shuffle(everyone)
    return {"left": everyone[:count], "right": everyone[count:]}


SETS: dict[str, Callable[[int, random.Random], Tables]] = {
    make.__name__: make for make in [typos, census, split_dates, residents, payments, firms, strangers]
}


def write(folder: Path, tables: Tables, rnd: random.Random) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "truth.csv").open("w", newline="") as truth_file:
        truth = csv.writer(truth_file)
        truth.writerow(["id", "entity"])
        for name, rows in tables.items():
            rnd.shuffle(rows)
            with (folder / f"{name}.csv").open("w", newline="") as file:
                writer = csv.DictWriter(
                    file, ["id", *(key for key in rows[0] if key != "entity")], extrasaction="ignore"
                )
                writer.writeheader()
                for number, row in enumerate(rows):
                    writer.writerow(row | {"id": f"{name[0].upper()}{number}"})
                    truth.writerow([f"{name[0].upper()}{number}", row["entity"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for name in args.sets:
        rnd = random.Random(args.seed)
        write(args.folder / name, SETS[name](args.rows, rnd), rnd)


if __name__ == "__main__":
    main()
