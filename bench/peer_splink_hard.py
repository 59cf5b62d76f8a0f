"""Splink with a hand-written model for each set of make_hard.py. It takes the arguments of peer_splink.py."""

from typing import Any

import peer_splink
import splink.comparison_level_library as cll
import splink.comparison_library as cl
from peer_splink import Model, address, by_frequency


def levels(name: str, *conditions: str) -> Any:
    between = [cll.CustomLevel(condition) for condition in conditions]
    exact = cll.ExactMatchLevel(name, term_frequency_adjustments=True)
    return cl.CustomComparison([cll.NullLevel(name), exact, *between, cll.ElseLevel()], output_column_name=name)


def born(column: str) -> Any:
    return cl.DateOfBirthComparison(column, input_is_string=True)


def spelt(column: str) -> Any:
    return levels(
        column,
        f"damerau_levenshtein({column}_l, {column}_r) <= 1",
        f"jaro_winkler_similarity({column}_l, {column}_r) > 0.85",
    )


def typos() -> Model:
    dates = levels("birth_date", "damerau_levenshtein(birth_date_l, birth_date_r) <= 1")
    others = ["last_name[:2]", "first_name[:2]", "birth_town[:2]", "street[:2]"]
    return Model(
        [*map(spelt, ["last_name", "first_name", "birth_town"]), dates, cl.ExactMatch("sex"), address()],
        ["birthday+birth_date[:3]", *(f"birthday+{other}" for other in others)],
        ["birthday+birth_date[:3]+last_name[:2]+first_name[:2]"],
        0.35,
        ["birthday+birth_date[:3]", "last_name[:3]+first_name[:3]"],
        "*, substr(birth_date, 6) as birthday",
    )


def census() -> Model:
    age = cl.CustomComparison(
        [cll.CustomLevel("age_l = age_r"), cll.CustomLevel("abs(age_l - age_r) <= 1"), cll.ElseLevel()], "age"
    )
    return Model(
        [spelt("surname"), spelt("given_name"), age, *map(by_frequency, ["birthplace", "parish", "occupation"])],
        ["surname+given_name", "surname+birthplace", "given_name+birthplace", "age+sex+birthplace", "age+sex+parish"],
        ["surname+given_name+birthplace+age"],
        0.5,
        ["surname+given_name", "birthplace+age+parish"],
        "* replace (age::int - (case when id like 'L%' then 10 else 0 end) as age)",
    )


def split_dates() -> Model:
    return Model(
        [
            cl.ForenameSurnameComparison("prenom", "nom"),
            cl.JaroWinklerAtThresholds("ville", [0.9]).configure(term_frequency_adjustments=True),
            *map(by_frequency, ["jour", "mois", "annee"]),
        ],
        ["nom+prenom", "nom+ville", "prenom+ville", "nom+annee", "prenom+annee", "jour+mois+annee", "ville+annee"],
        ["nom+prenom+annee"],
        0.45,
        ["nom+prenom", "jour+mois+annee"],
        "id, jour, mois, annee, lower(columns('nom|ville'))",
    )


def residents() -> Model:
    words = "string_split(name_l, ' '), string_split(name_r, ' ')"
    name = levels(
        "name",
        "damerau_levenshtein(name_l, name_r) <= 2",
        f"len(list_intersect({words})) >= 2",
        f"list_has_any({words})",
    )
    return Model(
        [name, born("date_of_birth"), cl.ExactMatch("passport"), by_frequency("nationality")],
        ["name", "passport", "date_of_birth+nationality"],
        ["name+date_of_birth", "passport"],
        0.6,
        ["name", "date_of_birth+nationality"],
        "* replace (array_to_string(list_sort(string_split(lower(name), ' ')), ' ') as name)",
    )


def payments() -> Model:
    amount = levels("amount", *(f"abs(amount_l - amount_r) <= {share} * amount_r" for share in [0.01, 0.03]))
    days = (cll.CustomLevel(f"abs(date_l - date_r) <= {days}") for days in [1, 5])
    return Model(
        [spelt("payee"), amount, cl.CustomComparison([*days, cll.ElseLevel()], "date")],
        ["payee[:4]", "amount", "month+band"],
        ["payee+amount+month"],
        0.4,
        ["payee", "amount"],
        "id, amount::double as amount, date::date as date, date[:7] as month, round(ln(amount::double) * 10) as band, "
        "regexp_replace(upper(payee), '^(SEPA|CARD|TRF) ', '')[:18] as payee",
    )


def firms() -> Model:
    return Model(
        [spelt("company"), cl.ExactMatch("phone"), cl.ExactMatch("vat"), address()],
        ["company[:4]", "phone", "vat", "street", "postcode"],
        ["company+postcode", "phone", "vat"],
        0.4,
        ["company", "postcode"],
        "id, phone, vat, postcode, address as street, "
        "regexp_replace(lower(company), ' (ltd|limited|sarl|gmbh|inc.|& co)$', '') as company",
    )


if __name__ == "__main__":
    MODELS = {make.__name__: make for make in [typos, census, split_dates, residents, payments, firms]}
    peer_splink.main(lambda name: MODELS[name]())
