"""What a request costs, given how much of it the provider's cache holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tersely._errors import ConfigError
from tersely._extras import needs_extra

_MILLION = 1_000_000
# How the provider took a token.
CACHED, WRITTEN, WRITTEN_FOR_AN_HOUR, PLAIN, OUTPUT = (
    "cached",
    "written",
    "written for an hour",
    "plain",
    "output",
)


class Rate(NamedTuple):
    above: int = 0  # applies to the whole of a request with more tokens than this
    dollars: float | None = None  # for a million input tokens
    read: float = 0.1  # multiples of that price
    write: float = 1.25
    hour_write: float = 2.0
    output: float = 5.0


@dataclass(frozen=True)
class Prices:
    source: str
    rates: tuple[Rate, ...]
    model: str | None = None
    for_an_hour: bool | None = None  # None: as the recording asks

    def for_recording(self, model: str, asks_for_an_hour: bool) -> "Prices":
        is_for_an_hour = asks_for_an_hour if self.for_an_hour is None else self.for_an_hour
        return replace(self, model=self.model or model, for_an_hour=is_for_an_hour)

    @property
    def needs_breakpoints(self) -> bool:
        return "claude" in (self.model or "").lower()

    @property
    def is_on_bedrock(self) -> bool:
        return "anthropic.claude" in (self.model or "")

    @property
    def in_dollars(self) -> bool:
        """Otherwise a cost is a number of tokens at the plain input price."""
        return self.rates[0].dollars is not None

    def cost(self, cached: int, fresh: int) -> float:
        """Of a request that reads so many tokens from the cache, and writes the rest."""
        return self.of({CACHED: cached, self.written: fresh}, cached + fresh)

    def of(self, tokens: Mapping[str, float], request_size: int) -> float:
        """Of tokens by how they were taken, in requests of this size."""
        rate = next((rate for rate in reversed(self.rates) if request_size > rate.above), self.rates[0])
        multiples = {
            CACHED: rate.read,
            WRITTEN: rate.write,
            WRITTEN_FOR_AN_HOUR: rate.hour_write,
            OUTPUT: rate.output,
        }
        units = sum(multiples.get(kind, 1) * count for kind, count in tokens.items())
        return units if rate.dollars is None else units * rate.dollars / _MILLION

    @property
    def written(self) -> str:
        return WRITTEN_FOR_AN_HOUR if self.for_an_hour else WRITTEN

    def in_tokens(self) -> "Prices":
        return replace(self, rates=tuple(rate._replace(dollars=None) for rate in self.rates))

    def without_caching(self) -> "Prices":
        return replace(self, rates=tuple(rate._replace(read=1, write=1, hour_write=1) for rate in self.rates))

    def write(self, rate: Rate) -> float:
        return rate.hour_write if self.for_an_hour else rate.write

    def amount(self, cost: float) -> str:
        if not self.in_dollars:
            return f"{cost:,.0f}"
        # Three digits of even a very small sum.
        return f"${cost:,.{max(2, 2 - math.floor(math.log10(cost))) if cost else 2}f}"

    def __str__(self) -> str:
        rate, *dearer = self.rates
        price = "" if rate.dollars is None else f" of ${rate.dollars:g} a million tokens"
        tiers = f", and other rates for a request over {dearer[0].above:,} tokens" if dearer else ""
        unit = "" if self.in_dollars else " The bill is in tokens at that price; --model gives dollars."
        return (
            f"Prices ({self.source}): a cache read costs {rate.read:.3g} and a write {self.write(rate):.3g} "
            f"times the input price{price}{tiers}.{unit}"
        )


def choose_prices(
    model: str | None,
    *,
    dollars: float | None = None,
    read: float | None = None,
    write: float | None = None,
    for_an_hour: bool | None = None,
) -> Prices:
    """The model's prices or the default ones, with each figure that is given in place of theirs."""
    source, rates = ("default", [Rate()]) if model is None else _look_up(model)
    figures = {"dollars": dollars, "read": read, "write": write, "hour_write": write}
    given: dict[str, Any] = {name: value for name, value in figures.items() if value is not None}
    if given:
        source = "your flags" if model is None else f"{source}, changed by your flags"
    if dollars is not None:
        rates = rates[:1]
    return Prices(source, tuple(rate._replace(**given) for rate in rates), model, for_an_hour)


def _look_up(model: str) -> tuple[str, list[Rate]]:
    with needs_extra("replay"):
        import genai_prices

    name = model.strip().removeprefix("models/")  # as Gemini writes it
    provider, _, rest = name.partition("/")
    for provider_id, model_id in ((provider, rest), (None, name)):
        try:
            # This reads the bundled data. Only UpdatePrices would go to the network.
            found = genai_prices.calc_price(genai_prices.Usage(), model_id, provider_id=provider_id)
        except LookupError:
            continue
        if rates := _rates(found.model_price):
            return f"{found.provider.id}/{found.model.id}, genai-prices {genai_prices.__version__}", rates
    raise ConfigError(
        f"genai-prices {genai_prices.__version__} has no input price for {model!r}. Write it as "
        "PROVIDER/MODEL, or give --input-price, --cache-read and --cache-write instead."
    )


def _rates(listed: Any) -> list[Rate]:
    if not listed.input_mtok:
        return []
    # With no price of its own, a cache read or write costs what any input does.
    cache = (listed.cache_read_mtok, listed.cache_write_mtok)
    prices = [listed.input_mtok, *(listed.input_mtok if price is None else price for price in cache)]
    prices += [getattr(listed, "cache_write_1h_mtok", None) or prices[-1], listed.output_mtok or 0]
    rates = []
    for above in sorted({0, *(tier.start for price in prices for tier in getattr(price, "tiers", ()))}):
        dollars, *others = (_price_above(price, above) for price in prices)
        rates.append(Rate(above, dollars, *(price / dollars for price in others)))
    return rates


def _price_above(price: Any, tokens: int) -> float:
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= tokens]
    return float(reached[-1] if reached else getattr(price, "base", price))
