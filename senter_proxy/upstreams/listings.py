"""A model's price and window, from the genai-prices tables."""

import ipaddress
from dataclasses import dataclass

from yarl import URL

from senter_proxy.policy.wiring.upstream import Price


@dataclass
class Listing:
    """Empty until it has been looked up, and for a model that is not listed."""

    price: Price | None = None
    window: int | None = None


def may_be_a_provider(url: str) -> bool:
    host = URL(url).host or ""
    try:
        return not ipaddress.ip_address(host)
    except ValueError:
        return "." in host


def look_up(listing: Listing, url: str, model: str) -> None:
    """By URL as well as name: "gpt-4o" on some other server has neither that price nor window."""
    from genai_prices import Usage, calc_price

    def per_million(**counts: int) -> float:
        return float(calc_price(Usage(**counts), model, provider_api_url=url).total_price) * 1000

    try:
        listing.price = Price(
            input=per_million(input_tokens=1000),
            cached_input=per_million(input_tokens=1000, cache_read_tokens=1000),
            cache_write=per_million(input_tokens=1000, cache_write_tokens=1000),
            output=per_million(output_tokens=1000),
        )
        listing.window = calc_price(Usage(), model, provider_api_url=url).model.context_window
    except LookupError:
        return
