"""Write more traps for panel.py, from what the files of pension funds, banks and insurers hold.

make_customers.py DIR [--seed N] [--rows 20000]
"""

import random

import polars as pl
from make_people import population
from make_traps import Tables, half_in_common, households, joined, ten_digits, with_duplicates, write_all


def one_in(count: int, salt: int) -> pl.Expr:
    """True for that share of the rows, whoever they are."""
    return pl.int_range(pl.len()).hash(salt) % count == 0


def default_values(rows: int, seed: int) -> Tables:
    """Required fields that a clerk did not know hold the form's default, the same for thousands of strangers."""
    people = population(rows, seed).with_columns(phone=ten_digits("entity", seed))
    defaults = {"birth_date": "1900-01-01", "phone": "0123456789", "street": "1 Main Street", "postcode": "99999"}
    filled = (
        pl.when(one_in(8, seed + at)).then(pl.lit(value)).otherwise(name).alias(name)
        for at, (name, value) in enumerate(defaults.items())
    )
    return {"records": with_duplicates(people, seed)["records"].with_columns(filled)}


def care_homes(rows: int, seed: int) -> Tables:
    """A third of the people live in homes of fifty, with one address and one phone, and were born within a decade."""
    home = pl.when(pl.col("entity") % 3 == 0).then(-1 - pl.col("entity") // 150).otherwise("entity")
    born = pl.col("birth_date").str.replace(r"^...", "193").str.replace("-02-29", "-02-28")
    people = population(rows, seed).with_columns(born, home=home)
    people = people.with_columns(pl.col("street", "postcode").first().over("home"), phone=ten_digits("home", seed))
    return half_in_common(people.drop("home"), seed)


def brokers_mailbox(rows: int, seed: int) -> Tables:
    """A broker gave their own mailbox and phone for each of their ten clients."""
    holder = pl.when(pl.col("entity") % 4 == 0).then(-1 - pl.col("entity") // 40).otherwise("entity")
    mailbox = "m" + ten_digits("holder", seed).str.slice(3) + "@example.com"
    people = population(rows, seed).with_columns(holder=holder)
    return with_duplicates(
        people.with_columns(email=mailbox, phone=ten_digits("holder", seed + 1)).drop("holder"), seed
    )


def named_after_a_parent(rows: int, seed: int) -> Tables:
    """In one home in ten, a child has a parent's whole name. Only the birth date tells them apart."""
    is_namesake = (pl.col("home") % 10 == 0) & (pl.int_range(pl.len()).over("home") == 1)
    inherited = (
        pl.when(is_namesake).then(pl.col(name).first().over("home")).otherwise(name).alias(name)
        for name in ["first_name", "sex"]
    )
    return half_in_common(households(rows, seed).with_columns(inherited).drop("home"), seed)


def few_surnames(rows: int, seed: int) -> Tables:
    """Half of the people have one of three surnames, as in Korea or Vietnam, so namesakes are everywhere."""
    rnd = random.Random(seed)
    surnames = "Nguyen Tran Le Pham Hoang Huynh Phan Vu Dang Bui Do Ho Ngo Duong Ly".split()
    drawn = rnd.choices(surnames, [1 / rank for rank in range(1, len(surnames) + 1)], k=rows)
    return half_in_common(population(rows, seed).with_columns(last_name=pl.Series(drawn)), seed)


def numbered_in_turn(rows: int, seed: int) -> Tables:
    """Each account has the next number and its own day, so relatives are a typo apart and duplicates far apart."""
    records = with_duplicates(households(rows, seed).drop("home"), seed)["records"]
    turn = pl.int_range(pl.len())
    opened = (turn // 8 + 15_000).cast(pl.Int32).cast(pl.Date).cast(pl.String)
    return {"records": records.with_columns(account_no="AC" + (turn + 4_100_000).cast(pl.String), opened=opened)}


def many_twins(rows: int, seed: int) -> Tables:
    """In one home in ten, two people were born on one day in one town."""
    is_twin = (pl.col("home") % 10 == 0) & (pl.int_range(pl.len()).over("home") == 1)
    shared = (
        pl.when(is_twin).then(pl.col(name).first().over("home")).otherwise(name).alias(name)
        for name in ["birth_date", "birth_town"]
    )
    return with_duplicates(households(rows, seed).with_columns(shared).drop("home"), seed)


def mainframe_export(rows: int, seed: int) -> Tables:
    """The register cuts names short and writes dates month first, with two digits for the year."""
    tables = half_in_common(population(rows, seed), seed)
    register = tables["right"].select(
        "entity",
        SURNM=pl.col("last_name").str.to_uppercase().str.slice(0, 7),
        FORENM=pl.col("first_name").str.to_uppercase().str.slice(0, 5),
        SX=pl.col("sex").replace({"M": "1", "F": "2"}),
        DOB=pl.col("birth_date").str.replace(r"..(..)-(..)-(..)", "$2/$3/$1"),
        ZIP=pl.col("postcode").str.strip_chars_start("0"),
    )
    return tables | {"right": register}


def married_names(rows: int, seed: int) -> Tables:
    """The bank knows a wife by her husband's name, with a title, and has her own in a column that is often blank."""
    tables = half_in_common(population(rows, seed), seed)
    is_wife = (pl.col("sex") == "F") & one_in(2, seed)
    clients = tables["left"].select(
        "entity",
        "birth_date",
        "birth_town",
        title=pl.col("sex").replace({"M": "Mr", "F": "Mrs"}),
        first_name="first_name",
        surname=pl.when(is_wife).then(pl.col("last_name").shift()).otherwise("last_name"),
        maiden_name=pl.when(is_wife & ~one_in(5, seed + 1)).then("last_name"),
    )
    return {"left": clients, "right": tables["right"].drop("postcode", "street")}


def same_person_many_times(rows: int, seed: int) -> Tables:
    """A file of policies: a few people come dozens of times, each with a product and a premium of its own."""
    rnd = random.Random(seed)
    people = with_duplicates(population(rows // 3, seed), seed)["records"]
    policies = people[rnd.choices(range(people.height), [rnd.paretovariate(2) for _ in people.rows()], k=rows)]
    products = pl.Series(rnd.choices(["Life", "Home", "Motor", "Pension"], k=rows))
    premiums = pl.Series([f"{rnd.uniform(20, 900):.2f}" for _ in range(rows)])
    name = joined("last_name", "first_name", by=", ")
    known = policies.select("entity", "birth_date", "postcode", "street", holder=name)
    return {"records": known.with_columns(product=products, premium=premiums)}


if __name__ == "__main__":
    of_values = [default_values, brokers_mailbox, numbered_in_turn, mainframe_export, same_person_many_times]
    of_people = [care_homes, named_after_a_parent, few_surnames, many_twins, married_names]
    write_all(of_values + of_people, __doc__)
