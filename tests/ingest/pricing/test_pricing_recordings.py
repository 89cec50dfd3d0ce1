import json

import pytest

from agent_history_ingest.pricing.book import PriceBook
from agent_history_ingest.pricing.snapshot import snapshot_rates
from support import SHARED, needs_shared

BOOK = PriceBook(snapshot_rates())


def records(folder):
    for path in sorted(folder.rglob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            try:
                yield json.loads(line)
            except ValueError:
                continue


def claude_responses(folder):
    fullest = {}
    for record in records(folder):
        if record.get("type") == "assistant" and record["message"]["model"] != "<synthetic>":
            message = record["message"]
            rival = fullest.get(message["id"], message)
            fullest[message["id"]] = max(message, rival, key=lambda m: m["usage"]["output_tokens"])
    return fullest.values()


def claude_cost(message, speed):
    usage = message["usage"]
    read, write = usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"]
    write_1h = usage.get("cache_creation", {}).get("ephemeral_1h_input_tokens")
    return BOOK.cost(
        message["model"],
        usage["input_tokens"] + read + write,
        read,
        write,
        write_1h,
        usage["output_tokens"],
        speed,
        usage.get("service_tier"),
        usage.get("inference_geo"),
        None,
    )


@needs_shared
def test_the_public_transcripts_cost_what_ccusage_says():
    responses = claude_responses(SHARED / "public" / "claude")
    assert sum(claude_cost(message, None) for message in responses) == pytest.approx(18.54, abs=0.005)


@needs_shared
def test_claude_codes_own_costs_are_reproduced():
    home = SHARED / "recordings" / "claude" / "home"
    [fast] = [message for message in claude_responses(home) if message["usage"].get("speed") == "fast"]
    surcharge = claude_cost(fast, "fast") - claude_cost(fast, None)
    remainders = set()
    for state in records(home):
        for model, used in state["modelUsage"].items() if state.get("type") == "cost-state" else ():
            read, write = used["cacheReadInputTokens"], used["cacheCreationInputTokens"]
            dollars = BOOK.cost(
                model,
                used["inputTokens"] + read + write,
                read,
                write,
                used["cacheCreationEphemeral1hInputTokens"],
                used["outputTokens"],
                None,
                None,
                None,
                used["webSearchRequests"],
            )
            remainders.add(round(used["costUSD"] - dollars, 7))
    # A cost-state line does not say which of its tokens were fast.
    assert remainders == {0, round(surcharge, 7)} == {0, 0.0286092}


@needs_shared
def test_every_recorded_codex_model_is_priced():
    home = SHARED / "recordings" / "codex" / "home"
    models = {record["payload"]["model"] for record in records(home) if record.get("type") == "turn_context"}
    assert models
    assert [model for model in models if BOOK.rate(model) is None] == []
