"""List prices of Claude models: those of genai-prices, with its known gaps filled."""

import functools
import importlib.util
import os
import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from watchbill.model.usage import Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

TIER_STEP = 100_000
"""Every long-context threshold is a multiple of this many tokens."""
REGIONAL_FACTOR = 1.1
WEB_SEARCH_RATE = 10.0
WRITE_FACTOR, WRITE_1H_FACTOR, READ_FACTOR = 1.25, 2.0, 0.1

_LONG_CONTEXT = 200_000
_MISSING_LONG_CONTEXT = {"claude-sonnet-4-0"}
_MISSING_FAST_FACTORS = {"claude-opus-4-6": 6.0, "claude-opus-4-7": 6.0}
_PRICED_AS = {
    "claude-mythos-5": "claude-fable-5",
    # These are the rates at which Claude Code itself works out their cost.
    "claude-opus-5-6": "claude-opus-5-5",
    "claude-sonnet-5-6": "claude-sonnet-5-5",
}
_FAST_SUFFIX = "-fast"


def edition() -> str:
    """Changes with the price list or with this file, and costs no import to learn."""
    library = importlib.util.find_spec("genai_prices")
    paths = [__file__, *([library.origin] if library and library.origin else [])]
    return " ".join(str(os.stat(path).st_ctime_ns) for path in paths)


def plain_name(model: str) -> str:
    """Without what gateways, clouds and the context-window marker wrap around an id."""
    name = model.lower()
    name = name[max(0, name.find("claude-")) :]
    return re.sub(r"((?<=\d)-v\d+(:\d+)?)?(@\w+)?(\[\w+\])?$", "", name, count=1)


def list_rates(model: str, at: int, prompt_tokens: int, fast: bool) -> Rates | None:
    """The rates for a whole request of this size, or None for an unknown model."""
    name = plain_name(model)
    fast = fast or name.endswith(_FAST_SUFFIX)
    listed = _find(name.removesuffix(_FAST_SUFFIX))
    if listed is None:
        return None
    moment = datetime.fromtimestamp(at, UTC)
    prices = vars(listed.get_prices(moment, {"speed": "fast"} if fast else None))
    input_factor = output_factor = 1.0
    if fast and prices == vars(listed.get_prices(moment)):
        input_factor = output_factor = _MISSING_FAST_FACTORS.get(listed.id, 1.0)
    is_flat = not hasattr(prices["input_mtok"], "tiers")
    if is_flat and listed.id in _MISSING_LONG_CONTEXT and prompt_tokens > _LONG_CONTEXT:
        input_factor, output_factor = 2.0, 1.5

    def rate(key: str, otherwise: float = 0.0) -> float:
        return otherwise if prices.get(key) is None else _in_tier(prices[key], prompt_tokens)

    base = rate("input_mtok")
    return Rates(
        input=base * input_factor,
        output=rate("output_mtok") * output_factor,
        cache_write=rate("cache_write_mtok", base * WRITE_FACTOR) * input_factor,
        cache_write_1h=rate("cache_write_1h_mtok", base * WRITE_1H_FACTOR) * input_factor,
        cache_read=rate("cache_read_mtok", base * READ_FACTOR) * input_factor,
        web_search=rate("web_searches_kcount", WEB_SEARCH_RATE),
    )


@functools.cache
def load_price_list() -> Any:
    """Takes half a second, so a caller may want it done while it waits for something else."""
    from genai_prices.data_snapshot import get_snapshot

    return next(provider for provider in get_snapshot().providers if provider.id == "anthropic")


@functools.cache
def _find(name: str) -> "ModelInfo | None":
    provider = load_price_list()
    found: ModelInfo | None = provider.find_model(name)
    return found or provider.find_model(_PRICED_AS.get(re.sub(r"-\d{8}$", "", name), name))


def _in_tier(price: Any, prompt_tokens: int) -> float:
    if not hasattr(price, "tiers"):
        return float(price)
    passed = [tier.price for tier in price.tiers if prompt_tokens > tier.start]
    return float(passed[-1] if passed else price.base)
