"""uk-address-matcher on a folder of make_addresses.py, with its default stages.

    peer_addresses.py DIR OUT.csv

It needs older releases of DuckDB and Splink than the other peers, and so an environment of its own:
`pip install uk-address-matcher==1.5.3`. It is given the postcode in a column, as it asks.
"""

import sys
from pathlib import Path

import duckdb
from uk_address_matcher import AddressMatcher

POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}"


def main(folder: Path, out: str) -> None:
    connection = duckdb.connect()
    typed, register = (connection.read_csv(str(folder / name), all_varchar=True) for name in ["left.csv", "right.csv"])
    typed = typed.select(f"""
        id as unique_id,
        regexp_replace(address, '{POSTCODE}', '') as address_concat,
        nullif(regexp_extract(address, '{POSTCODE}'), '') as postcode""")
    register = register.select("""
        id as unique_id, concat_ws(' ', 'Flat ' || flat, number, street, town) as address_concat, postcode""")
    matcher = AddressMatcher(register, typed, con=connection, show_progress="off")
    matches = matcher.match().matches()
    matches.select("unique_id as id, resolved_canonical_id as hit_id, match_weight").write_csv(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
