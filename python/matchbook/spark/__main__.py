"""Runs a workspace's recipe on Spark. `python -m matchbook.spark --script` prints the path to give `spark-submit`."""

import argparse
import sys

from pyspark.sql import SparkSession

# Absolute, since `spark-submit` runs this file as a script.
from matchbook import MatchbookError, spark


def main() -> None:
    if sys.argv[1:] == ["--script"]:
        print(__file__)
        return
    parser = argparse.ArgumentParser(prog="matchbook.spark", description=__doc__)
    parser.add_argument("workspace", help="a folder that the driver and the executors all see")
    parser.add_argument("recipe")
    parser.add_argument("--shard-rows", type=int, help="how many rows a task holds")
    args = parser.parse_args()
    session = SparkSession.builder.appName(f"matchbook {args.recipe}").getOrCreate()
    try:
        rows = spark.run(session, args.workspace, args.recipe, shard_rows=args.shard_rows)
    except MatchbookError as error:
        sys.exit(f"error: {error}")
    print(f"{args.recipe}: {rows} rows written")


if __name__ == "__main__":
    main()
