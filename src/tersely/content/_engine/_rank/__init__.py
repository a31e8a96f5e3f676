"""How well each unit answers a query. Nothing else reads the text of a query."""

from tersely.content._engine._rank._query import BEST_MATCH, NAMED_VALUE, Query

__all__ = ["BEST_MATCH", "NAMED_VALUE", "Query"]
