"""What becomes of every column. One that is not named here is not published."""

from typing import NamedTuple

from agent_history_ingest.machine.config import LEVELS


class Policy(NamedTuple):
    action: str
    """keep, redact, replace or drop. Even a kept cell loses a long value that is known to be secret."""
    level: str = "facts"
    """Below this level the cell is `otherwise`."""
    otherwise: str = "null"
    stand_in: str = ""
    """The kind of name that the cell is, where it is replaced always or under --anonymize."""


KEEP, DROP, NAME = Policy("keep"), Policy("drop"), Policy("redact")
DIALOGUE, FULL = Policy("redact", "dialogue"), Policy("redact", "full")
SOURCE = Policy("replace", stand_in="source")
PROJECT = Policy("redact", stand_in="project")
BRANCH = Policy("redact", "dialogue", stand_in="branch")

_TOKENS = (
    "input_tokens cached_input_tokens cache_write_input_tokens cache_write_1h_input_tokens output_tokens "
    "reasoning_output_tokens"
)
_RATES = "input output cache_read cache_write cache_write_1h context_window"


def _table(kept: str, **others: Policy) -> dict[str, Policy]:
    return dict.fromkeys(kept.split(), KEEP) | others


def _facts(kept: str, **others: Policy) -> dict[str, Policy]:
    return _table(f"origin {kept}", source_id=SOURCE, **others)


POLICIES: dict[str, dict[str, Policy]] = {
    "provenance": _table(
        "runtime window_cutoff schema_version ingester_version synced_at cannot_say",
        source_id=SOURCE,
        versions_seen=NAME,
        host_id=Policy("replace", stand_in="machine"),
        hostname=Policy("replace", stand_in="host"),
        os_user=Policy("replace", stand_in="user"),
        labels=Policy("redact", "dialogue", "'{}'"),
        root=DROP,
        problem=DROP,
    ),
    "threads": _facts(
        f"thread_id runtime started_at updated_at usd prompts tool_calls tool_errors turn_count response_count "
        f"{_TOKENS} unpriced_responses active_ms parent_thread_id relation lineage_id lineage_depth "
        "title_source archived in_window source_gone",
        **dict.fromkeys(["model", "role", "runtime_version", "originator"], NAME),
        **dict.fromkeys(["title", "cwd", "folder"], DIALOGUE),
        project=PROJECT,
        repo=PROJECT,
        git_branch=BRANCH,
        opening_hash=Policy("replace", stand_in="opening"),
    ),
    "turns": _facts(
        "turn_id thread_id seq started_by status started_at ended_at duration_ms active_ms first_token_ms tool_ms "
        "context_window undone prompts tool_calls tool_errors response_count unpriced_responses input_tokens "
        "cached_input_tokens output_tokens peak_input_tokens usd position steps copy_key",
        model=NAME,
        reasoning_effort=NAME,
        error=FULL,
    ),
    "responses": _facts(
        f"thread_id response_id turn_id ts basis usd {_TOKENS} wasted_output_tokens web_searches shape_id action "
        "turn_position gap_ms previous_input_tokens previous_shape_id pricing_version copy_key",
        **dict.fromkeys(
            ["model", "previous_model", "speed", "service_tier", "inference_geo", "reasoning_effort"], NAME
        ),
    ),
    "items": _facts(
        "item_id id thread_id turn_id seq ts kind action status exit_code error_class duration_ms reported_duration_ms "
        "output_chars output_truncated lines_added lines_deleted image_count image_tokens spawned_thread_id "
        "enclosing_item_id response_id copy_key",
        **dict.fromkeys(["tool", "skill", "command_program", "command_pipe"], NAME),
        mcp_server=Policy("redact", stand_in="server"),
        path=DIALOGUE,
        command=DIALOGUE,
        # Below `full`, only of prompts, briefs and replies.
        text=DIALOGUE,
    ),
    "item_blobs": _table("item_id", input=FULL, diff=FULL, output=FULL),
    "file_touches": _facts(
        "item_id access thread_id ts lines_added lines_deleted",
        path=Policy("redact", "dialogue", "stand_in('file', path)"),
    ),
    "git_refs": _facts(
        "thread_id item_id ts kind number",
        sha=NAME,
        ref_id=Policy("replace", stand_in="ref"),
        copy_key=DROP,
        branch=BRANCH,
        url=DIALOGUE,
        repo=PROJECT,
    ),
    "token_counts": _facts(
        "thread_id sample_id turn_id ts total_input_tokens total_output_tokens context_tokens context_window "
        "primary_window_minutes primary_used_percent secondary_window_minutes secondary_used_percent credit_balance",
        **dict.fromkeys(["limit_id", "limit_reached", "plan"], NAME),
    ),
    "events": _facts(
        "event_id thread_id turn_id ts kind tokens_before tokens_after usd since from_position to_position copy_key",
        cause=NAME,
        message=FULL,
    ),
    "logs": _facts("log_id thread_id ts", level=NAME, target=NAME, message=FULL),
    "request_shapes": _facts("shape_id tool_count tools_chars system_chars", tool_names=FULL),
    "fork_edges": _facts("child_thread_id parent_thread_id kind evidence ambiguous shared_rows"),
    "prices": _table(
        f"model {_RATES} long_context_above long_input long_output long_cache_read long_cache_write "
        "long_cache_write_1h fast_multiplier priority_multiplier flex_multiplier batch_multiplier us_multiplier "
        "web_search pricing_version",
        source=NAME,
    ),
    "model_rates": _table(_RATES, model=NAME, priced_as=NAME, source=NAME),
    "settings": _table("key value"),
}
DROPPED_TABLES = (
    "sightings",
    "anchors",
    "lineage_claims",
    "folders",
    "coverage",
    "ingest_ledger",
    "ingest_runs",
)
REBUILT_TABLES = ("session_totals", "usage_totals", "items_fts", "titles_fts")
PUBLIC_SETTINGS = ("pricing_version", "prices_date", "snapshot_date")


def reaches(level: str, needed: str) -> bool:
    return LEVELS.index(level) >= LEVELS.index(needed)
