"""What requests cost, and what recorded conversations would have cost under each way of shrinking them."""

from tersely.replay import _parts as parts
from tersely.replay._page import Page
from tersely.replay._prices import CACHED, OUTPUT, PLAIN, WRITTEN, WRITTEN_FOR_AN_HOUR, Prices, choose_prices
from tersely.replay._recordings import Recordings
from tersely.replay._strategies import Settings, choose_strategies
from tersely.replay._study import Study
from tersely.replay._summary import as_data, as_table

__all__ = [
    "CACHED",
    "OUTPUT",
    "PLAIN",
    "WRITTEN",
    "WRITTEN_FOR_AN_HOUR",
    "Page",
    "Prices",
    "Recordings",
    "Settings",
    "Study",
    "as_data",
    "as_table",
    "choose_prices",
    "choose_strategies",
    "parts",
]
