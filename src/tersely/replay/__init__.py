"""What recorded conversations would have cost under each way of shrinking them."""

from tersely.replay._bill import message_tokens
from tersely.replay._page import Page
from tersely.replay._prices import choose_prices
from tersely.replay._recordings import Recordings
from tersely.replay._strategies import Settings, choose_strategies
from tersely.replay._study import Study
from tersely.replay._summary import as_data, as_table

__all__ = [
    "Page",
    "Recordings",
    "Settings",
    "Study",
    "as_data",
    "as_table",
    "choose_prices",
    "choose_strategies",
    "message_tokens",
]
