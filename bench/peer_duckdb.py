"""The two cleaning jobs of jobs/, written by hand for DuckDB.

    peer_duckdb.py scrub|prepare DIR OUT.csv      DIR was written by make_orders.py

DuckDB only writes the good rows; it keeps no report of the others.
"""

import os
import sys
from pathlib import Path

import duckdb

ORDERS = "read_csv('orders.csv', all_varchar = true)"
QUERIES = {
    "scrub": rf"""
        SELECT * EXCLUDE (place) REPLACE (
            if(length(email) BETWEEN 5 AND 120 AND regexp_full_match(email, '[a-z0-9.]+@[a-z]+\.[a-z]+'),
               email, 'unknown') AS email,
            if(country IN (SELECT name FROM 'countries.csv'), country, 'Other') AS country)
        FROM (SELECT *, row_number() OVER () AS place FROM {ORDERS})
        WHERE length(customer) BETWEEN 2 AND 80
            AND try_cast(amount AS DOUBLE) BETWEEN 0 AND 10000
            AND try_cast(quantity AS BIGINT) BETWEEN 1 AND 100
            AND try_strptime(ordered_at, '%Y-%m-%d %H:%M:%S') BETWEEN '2010-01-01' AND '2030-01-01'
        QUALIFY place = min(place) OVER (PARTITION BY order_id)
        ORDER BY place""",
    "prepare": rf"""
        SELECT order_id,
            replace(upper(split_part(customer, ' ', -1)), 'ẞ', 'SS') AS surname,
            nullif(split_part(email, '@', 2), '') AS domain,
            ordered_at[1:4] || ordered_at[6:7] AS month,
            regexp_replace(regexp_replace(address, '\bStreet\b', 'St', 'g'), '^(\d+) (.*)$', '\2 \1') AS address
        FROM {ORDERS}
        WHERE country NOT IN ('Atlantis', 'XX') AND length(customer) > 1""",
}

if __name__ == "__main__":
    out = Path(sys.argv[3]).resolve()
    os.chdir(sys.argv[2])
    duckdb.execute(f"COPY ({QUERIES[sys.argv[1]]}) TO ?", [str(out)])
