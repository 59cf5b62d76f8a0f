"""Write addresses as five countries type them, against a register in parts, for panel.py.

make_addresses.py DIR [--seed N] [--rows 20000]

The register lacks a fifth of the homes, but has their neighbours: the next flat, or the same number with a suffix.
"""

import random
from collections.abc import Callable
from typing import NamedTuple

import polars as pl
from faker import Faker
from make_people import names, splice, typo
from make_traps import Tables, write_all


class Home(NamedTuple):
    flat: str
    number: str
    suffix: str
    street: str
    town: str
    postcode: str
    entity: int


class Habits(NamedTuple):
    locale: str
    # How a street is named, each with its short form.
    streets: dict[str, str]
    suffixes: list[str]
    flats: list[str]
    # The ways to write a line, for a house and for a flat.
    houses: list[str]
    in_flats: list[str]


def addresses(habits: Habits, rows: int, seed: int) -> Tables:
    rnd, fake = random.Random(seed), Faker(habits.locale)
    fake.seed_instance(seed)
    towns = [fake.city() for _ in range(max(5, rows // 400))]
    stems = splice(names("last_names"), max(40, rows // 50), rnd)
    homes: list[Home] = []
    short: dict[str, str] = {}
    while len(homes) < rows:
        stem, (form, short_form) = rnd.choice(stems), rnd.choice(list(habits.streets.items()))
        street, town, postcode = form.format(stem), rnd.choice(towns), fake.postcode()
        short[street] = short_form.format(stem)
        for number in range(1, rnd.randint(8, 30)):
            suffixes, flats = rnd.choices(
                [([""], [""]), (["", *habits.suffixes], [""]), ([""], habits.flats)], [8, 1, 1]
            )[0]
            for flat, suffix in ((flat, suffix) for flat in flats for suffix in suffixes):
                homes.append(Home(flat, str(number), suffix, street, town, postcode, len(homes)))

    def line(home: Home) -> str:
        street = short[home.street] if rnd.random() < 0.5 else home.street
        street = typo(street, rnd) if rnd.random() < 0.1 else street
        postcode = "" if rnd.random() < 0.1 else home.postcode
        form = rnd.choice(habits.in_flats if home.flat else habits.houses)
        return " ".join(form.format(**home._replace(street=street, postcode=postcode)._asdict()).split())

    typed = [(line(home), home.entity) for home in rnd.sample(homes, rows // 5)]
    register = pl.DataFrame(rnd.sample(homes, len(homes) * 4 // 5), schema=Home._fields, orient="row")
    register = register.with_columns(number=(pl.col("number") + " " + pl.col("suffix")).str.strip_chars())
    return {"left": pl.DataFrame(typed, schema=["address", "entity"], orient="row"), "right": register.drop("suffix")}


HABITS = {
    "british": Habits(
        "en_GB",
        {"{} Road": "{} Rd", "{} Street": "{} St", "{} Gardens": "{} Gdns", "{} Crescent": "{} Cres"},
        ["A", "B"],
        list("123456"),
        ["{number}{suffix} {street}, {town}, {postcode}", "{number} {suffix}, {street} {town} {postcode}"],
        [
            "Flat {flat}, {number} {street}, {town}, {postcode}",
            "{flat}/{number} {street}, {town} {postcode}",
            "{number} {street}, Flat {flat}, {town}, {postcode}",
        ],
    ),
    "american": Habits(
        "en_US",
        {"North {} Avenue": "N {} Ave", "{} Boulevard": "{} Blvd", "West {} Street": "W. {} St.", "{} Drive": "{} Dr"},
        ["A", "B"],
        ["1A", "1B", "2A", "2B", "3A", "3B"],
        ["{number}{suffix} {street}, {town}, {postcode}"],
        [
            "{number} {street} Apt {flat}, {town}, {postcode}",
            "{number} {street} #{flat}, {town} {postcode}",
            "{number} {street}, Unit {flat}, {town}, {postcode}",
        ],
    ),
    "french": Habits(
        "fr_FR",
        {"rue de {}": "r. de {}", "avenue {}": "av. {}", "boulevard Saint-{}": "bd St {}", "impasse {}": "imp {}"},
        ["bis", "ter"],
        list("123456"),
        ["{number} {suffix} {street} {postcode} {town}", "{number}{suffix}, {street}, {postcode} {town}"],
        ["Appt {flat}, {number} {street}, {postcode} {town}", "{number} {street} appartement {flat} {postcode} {town}"],
    ),
    "german": Habits(
        "de_DE",
        {"{}straße": "{}str.", "{}er Straße": "{}er Str.", "{}weg": "{}weg", "Am {}platz": "Am {}pl."},
        ["a", "b"],
        list("123456"),
        ["{street} {number}{suffix}, {postcode} {town}", "{street} {number} {suffix} {postcode} {town}"],
        ["{street} {number}, Whg. {flat}, {postcode} {town}", "{street} {number} Wohnung {flat}, {postcode} {town}"],
    ),
    "spanish": Habits(
        "es_ES",
        {"Calle {}": "C/ {}", "Avenida de {}": "Avda. {}", "Plaza de {}": "Pza. de {}", "Paseo {}": "Pº {}"},
        ["bis"],
        ["1º A", "1º B", "2º A", "2º B", "3º A", "3º B"],
        ["{street}, {number} {suffix}, {postcode} {town}", "{street} nº {number} {suffix} {postcode} {town}"],
        ["{street}, {number}, {flat}, {postcode} {town}", "{street} {number}, piso {flat}, {postcode} {town}"],
    ),
}


def trap(country: str) -> Callable[[int, int], Tables]:
    def make(rows: int, seed: int) -> Tables:
        return addresses(HABITS[country], rows, seed)

    make.__name__ = f"{country}_addresses"
    return make


if __name__ == "__main__":
    write_all([trap(country) for country in HABITS], __doc__)
