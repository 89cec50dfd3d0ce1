"""Refresh the price snapshot that ships with the package from LiteLLM wheels.

    pip download --no-deps --only-binary :all: --dest wheels litellm
    python scripts/snapshot_prices.py wheels/litellm-*.whl

The newest release that lists a model decides its rate. Nothing already in the snapshot is removed.
The days on which prices changed come from the package genai-prices, which must be installed.
"""

import argparse
import importlib
import json
import re
import zipfile
from datetime import date
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from agent_history_ingest.pricing import snapshot
from agent_history_ingest.pricing.litellm_table import MAKERS, rates_in_table
from agent_history_ingest.pricing.rates import FIGURES, PastRate, Rate, merge_rates

TABLE = "litellm/model_prices_and_context_window_backup.json"
MODULE = Path(snapshot.__file__)
DATA = MODULE.with_name("snapshot.jsonl")

# LiteLLM lags behind Claude Code's defaults. These reproduce the costs in Claude Code's cost-state lines.
CLAUDE_CODE = "claude-code 2.1.358"
CLAUDE_CODE_RATES = [
    Rate(
        "claude-opus-5-6",
        CLAUDE_CODE,
        input=4.0,
        output=20.0,
        cache_read=0.2,
        cache_write=5.0,
        cache_write_1h=8.0,
        fast_multiplier=2.0,
        batch_multiplier=0.5,
        us_multiplier=1.1,
    ),
    Rate(
        "claude-sonnet-5-6",
        CLAUDE_CODE,
        input=2.0,
        output=10.0,
        cache_read=0.1,
        cache_write=2.5,
        cache_write_1h=4.0,
        batch_multiplier=0.5,
        us_multiplier=1.1,
    ),
]

DATED_MAKERS = (
    "anthropic",
    "openai",
    "google",
    "deepseek",
    "x-ai",
    "mistral",
    "zai",
    "moonshotai",
    "minimax",
)

# Coding agents do not call these.
NOT_FOR_AGENTS = re.compile(
    r"^ft:|audio|realtime|-tts|vision|-vl-|robotics|-live|voxtral|gemma|genie|image|gemini-1\."
)

# Just before dropping these, LiteLLM listed them all at a successor's price. Old history needs their own.
REDIRECTED = re.compile(r"xai/grok-[34](-|$)")
REDIRECTED_INPUT_COST = 1.25e-6


def release(wheel: Path) -> str:
    return wheel.name.split("-")[1]


def rates_in_wheel(wheel: Path) -> list[Rate]:
    with zipfile.ZipFile(wheel) as archive:
        table = json.loads(archive.read(TABLE))
    wanted = {
        key: entry
        for key, entry in table.items()
        if entry.get("litellm_provider") in MAKERS
        and not NOT_FOR_AGENTS.search(key)
        and not (REDIRECTED.match(key) and entry.get("input_cost_per_token") == REDIRECTED_INPUT_COST)
    }
    return rates_in_table(wanted, f"litellm {release(wheel)}")


def add_older(rates: list[Rate], older: list[Rate]) -> list[Rate]:
    """Add retired models and retired options. Other figures that LiteLLM withdrew were mostly mistakes."""
    living = {rate.model: rate for rate in rates}
    return merge_rates(
        [retired_options(rate, living[rate.model]) if rate.model in living else rate for rate in older], rates
    )


def retired_options(old: Rate, living: Rate) -> Rate:
    kept = ("input", "output", "fast_") + (() if living.long_context_above else ("long_",))
    return msgspec.structs.replace(old, **{name: None for name in FIGURES if not name.startswith(kept)})


def past_of(rate: Rate, today: date) -> list[PastRate]:
    providers = importlib.import_module("genai_prices.data").providers
    models = (model for each in providers if each.id in DATED_MAKERS for model in each.models)
    periods = next((model.prices for model in models if model.is_match(rate.model)), None)
    if not isinstance(periods, list):
        return []
    dated = [each for each in periods if not each.constraint or hasattr(each.constraint, "start_date")]
    # With prices by the time of day, the later dated ones are off-peak, and ours are the peak's.
    dated = dated if len(dated) == len(periods) else dated[:2]
    past = [
        PastRate(**asdict(rate) | token_prices(period.prices), until=str(after.constraint.start_date))
        for period, after in pairwise(dated)
        if after.constraint.start_date <= today
    ]
    while past and (past[-1].input, past[-1].output, past[-1].long_input) == (
        rate.input,
        rate.output,
        rate.long_input,
    ):
        past.pop()
    return past


def token_prices(prices: object) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "source": f"genai-prices {version('genai-prices')}",
        "long_context_above": None,
    }
    for name in ("input", "output", "cache_read", "cache_write", "cache_write_1h"):
        price = getattr(prices, f"{name}_mtok", None)
        figures[name], figures[f"long_{name}"] = price and float(getattr(price, "base", price)), None
        for tier in getattr(price, "tiers", [])[:1]:
            figures["long_context_above"], figures[f"long_{name}"] = tier.start, float(tier.price)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheels", nargs="+", type=Path, help="include the current release")
    parser.add_argument("--date", type=date.fromisoformat, default=date.today(), help="default: today")
    arguments = parser.parse_args()

    wheels = sorted(arguments.wheels, key=lambda w: [int(n) for n in re.findall(r"\d+", release(w))])
    rates: list[Rate] = []
    for wheel in reversed(wheels):
        rates = add_older(rates, rates_in_wheel(wheel))
    rates = add_older(rates, CLAUDE_CODE_RATES)
    if DATA.exists():
        rates = add_older(rates, snapshot.snapshot_rates())

    DATA.write_bytes(msgspec.json.Encoder().encode_lines(rates))
    past = [each for rate in rates for each in past_of(rate, arguments.date)]
    DATA.with_name("past.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(past))
    code = MODULE.read_text(encoding="utf-8")
    dated = re.sub(r'SNAPSHOT_DATE = ".*"', f'SNAPSHOT_DATE = "{arguments.date}"', code)
    MODULE.write_text(dated, encoding="utf-8")
    print(f"{len(rates)} models written to {DATA}")


if __name__ == "__main__":
    main()
