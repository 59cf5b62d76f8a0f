"""`link`, `dedupe` and `transform` on Spark DataFrames, for tables that one machine cannot hold.

Spark moves the rows, and retries and spills. The matching is that of one machine, run a shard at a time.
"""

from ._match import dedupe, link
from ._recipes import run
from ._transform import transform

__all__ = ["dedupe", "link", "run", "transform"]
