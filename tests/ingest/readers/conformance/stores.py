"""One entry for each built-in reader. `Store` says what the fields mean."""

import json

from ingest.readers import test_claude_ai as claude_ai
from ingest.readers import test_cline as cline
from ingest.readers import test_conductor as conductor
from ingest.readers import test_copilot_chat as copilot_chat
from ingest.readers import test_cursor as cursor
from ingest.readers import test_vibe_older as vibe_older
from ingest.readers.conformance.store import Store
from reader_checks import write_store

# It has no files. test_codex_server.py holds it to the same against a scripted server.
WITHOUT_A_STORE = {"codex-server"}
FOR_AN_HOUR = '"cache_creation":{"ephemeral_5m_input_tokens":0,"ephemeral_1h_input_tokens":1000}'


def in_an_editor(path):
    return {"VSCODE_APPDATA": f"Code/User/{path}", "VSCODE_PORTABLE": f"user-data/User/{path}"}


def write_claude_ai(root, *blocks):
    used = {"type": "tool_use", "name": "web_search", "input": {"query": "moon"}}
    result = {"type": "tool_result", "name": "web_search", "content": [{"type": "text", "text": "full moon"}]}
    more = claude_ai.message("a2", 1, "a1", used, result, "Twice a day", *blocks)
    chats = [claude_ai.chat(claude_ai.ASK, claude_ai.ANSWER, more), *[7] * bool(blocks)]
    (root / "conversations.json").write_text(json.dumps(chats, indent=2))


def spoil_conductor(root):
    rows = [conductor.row("torn", '{"type": "assis'), conductor.row("new", {"type": "hologram"})]
    write_store(root / "conductor.db", session_messages=rows)


def write_cursor(root):
    cursor.cli(root.parent, chat="terminal")
    cursor.transcript(root.parent, name="chat/chat.jsonl")


def spoil_opencode(root):
    (path,) = root.glob("*.db")
    where = "from part order by id limit 1"
    write_store(
        path,
        f"""insert into part (id, message_id, session_id, time_created, time_updated, data)
        select id || column1, message_id, session_id, time_created, time_updated, column2
        from (select * {where}), (values ('a', '{{"type": "hologram"}}'), ('b', '{{"type": "te'))""",
    )


def spoil_cline(root):
    path = min(root.glob("sessions/*/*.messages.json"))
    whole = json.loads(path.read_bytes())
    path.write_text(json.dumps(whole | {"messages": [*whole["messages"], {"role": "hologram"}, 7]}))


def spoil_vibe(root):
    journal = max(root.glob("**/journal/*.jsonl"))
    change = {"op": "append_entry", "entry": {"id": "new", "type": "hologram"}}
    journal.write_text(f'{{"torn": "rec\n{json.dumps({"payload": {"delta": [change]}})}\n')


def spoil_older_vibe(root):
    """Vibe adds lines to it, but its tokens are in another file."""
    with min(root.glob("**/messages.jsonl")).open("a") as file:
        file.write('{"torn": "rec\n{"role": "hologram"}\n')


STORES = [
    Store(
        "agents-sdk",
        "agents-sdk/traces",
        credentials=(".env", "credentials.json"),
        appended="*.jsonl",
        unknown='{"object": "hologram"}',
        output="output_tokens",
    ),
    Store(
        "claude",
        "claude/home",
        ".claude",
        {"CLAUDE_CONFIG_DIR": "."},
        credentials=(".credentials.json",),
        appended="projects/*/*.jsonl",
        output="output_tokens",
        splits=True,
        hour_cache=(
            r'"cache_creation_input_tokens":\d+(.*?)"cache_creation":\{.*?\}',
            rf'"cache_creation_input_tokens":1000\1{FOR_AN_HOUR}',
        ),
        fork_pointer="forkedFrom",
    ),
    Store(
        "claude-ai",
        write_claude_ai,
        credentials=claude_ai.ACCOUNT_FILES,
        spoil=lambda root: write_claude_ai(root, {"type": "hologram"}),
    ),
    Store(
        "codex",
        "codex/home",
        ".codex",
        {"CODEX_HOME": ".", "CODEX_SQLITE_HOME": "."},
        credentials=("auth.json", "config.toml"),
        appended="sessions/**/*.jsonl",
        output="output_tokens",
        fork_pointer="forked_from_id",
        origin="https://github.com/acme/billing.git",
    ),
    Store(
        "conductor",
        conductor.conductor,
        "{app}/com.conductor.app",
        spoil=spoil_conductor,
        systems=("darwin",),
        hour_cache=('(?="output_tokens")', f'"cache_creation_input_tokens":1000,{FOR_AN_HOUR},'),
        origin=conductor.REMOTE,
    ),
    Store(
        "copilot",
        "copilot/home/.copilot",
        ".copilot",
        {"COPILOT_HOME": "."},
        credentials=("config.json", "mcp-config.json", "mcp-oauth-config/server.json"),
        appended="session-state/*/events.jsonl",
        resumes="copilot --resume=ID",
        output="outputTokens",
        fork_pointer="Forked from",
    ),
    Store(
        "copilot-chat",
        copilot_chat.write_both_forms,
        "{app}/Code/User",
        below=in_an_editor(""),
        credentials=(
            "settings.json",
            "mcp.json",
            "globalStorage/state.vscdb",
            "workspaceStorage/a1/state.vscdb",
        ),
        appended="workspaceStorage/*/chatSessions/*.jsonl",
        unknown='{"kind": "hologram"}',
        is_read_whole="any line of the log may change any earlier turn",
        output="completionTokens",
        on_windows=("file:///work/app", "file:///c%3A/work/my-app"),
    ),
    Store(
        "cursor",
        write_cursor,
        ".cursor",
        credentials=("mcp.json", "cli-config.json", "auth.json"),
        appended="projects/**/*.jsonl",
    ),
    Store(
        "gemini",
        "gemini/home/.gemini",
        ".gemini",
        {"GEMINI_CLI_HOME": ".."},
        credentials=(
            ".env",
            "oauth_creds.json",
            "mcp-oauth-tokens.json",
            "settings.json",
            "tmp/api/logs.json",
        ),
        resumes="gemini --resume ID",
        appended="tmp/*/chats/**/*.jsonl",
        unknown='{"id": "new", "type": "hologram"}',
        output="output",
        splits=True,
    ),
    Store(
        "kilo",
        "kilo/home/.local/share/kilo",
        ".local/share/kilo",
        {"XDG_DATA_HOME": "..", "KILO_DB": "kilo.db"},
        resumes="kilo --session ID",
        unpriced=("local/qwen3-coder",),
        credentials=("auth.json", "mcp-auth.json"),
        spoil=spoil_opencode,
        stamps="update message set time_updated = time_updated - 1",
        output="output",
    ),
    Store(
        "opencode",
        "opencode/home/.local/share/opencode",
        ".local/share/opencode",
        {"XDG_DATA_HOME": "..", "OPENCODE_DB": "opencode.db"},
        resumes="opencode --session ID",
        credentials=("auth.json", "mcp-auth.json"),
        spoil=spoil_opencode,
        stamps="update message set time_updated = time_updated - 1",
        output="output",
    ),
    Store(
        "kimi",
        "kimi/home/.kimi-code",
        ".kimi-code",
        {"KIMI_CODE_HOME": "."},
        credentials=("config.toml", "credentials/kimi-code.json"),
        appended="sessions/**/wire.jsonl",
        resumes="kimi --session ID",
        unpriced=("kimi-k2",),
        output="output",
        fork_pointer="forkedFrom",
    ),
    Store(
        "pi",
        "pi/home/.pi/agent",
        ".pi/agent",
        {"PI_CODING_AGENT_DIR": ".", "PI_CODING_AGENT_SESSION_DIR": "sessions"},
        credentials=("auth.json", "models.json"),
        appended="sessions/*/*.jsonl",
        resumes="pi --session ID",
        unpriced=("local/gpt-4.1",),
        output="output",
        hour_cache=(
            r'"cacheWrite1h":\d+|"cacheWrite":\d+(?=[^{}]*"totalTokens")',
            '"cacheWrite":1000,"cacheWrite1h":1000',
        ),
        fork_pointer="parentSession",
    ),
    Store(
        "qwen",
        "qwen/home/.qwen",
        ".qwen",
        {"QWEN_HOME": ".", "QWEN_RUNTIME_DIR": "."},
        credentials=("settings.json", ".env", "oauth_creds.json"),
        appended="projects/**/*.jsonl",
        resumes="qwen --resume ID",
        unpriced=("qwen3-coder-plus",),
        output="candidatesTokenCount|output_token_count",
        fork_pointer="forkedFrom",
    ),
    Store(
        "vibe",
        "vibe/home/.vibe",
        ".vibe",
        {"VIBE_HOME": "."},
        credentials=(".env", "config.toml"),
        spoil=spoil_vibe,
        resumes="vibe --resume ID",
        unpriced=("devstral-2",),
        output="outputTokens",
    ),
    Store(
        "vibe",
        vibe_older.write_store,
        ".vibe",
        {"VIBE_HOME": "."},
        layout="older",
        credentials=(".env", "config.toml"),
        spoil=spoil_older_vibe,
        resumes="vibe --resume ID",
        output="session_completion_tokens",
    ),
    Store(
        "aider",
        "aider/home/lighthouse",
        "lighthouse",
        {"AIDER_CHAT_HISTORY_FILE": ".aider.chat.history.md"},
        credentials=(".env", ".aider.conf.yml"),
        appended=".aider.chat.history.md",
        unknown="",
        has_local_times=True,
        is_read_whole="its prompts get their times from a second file",
        unpriced=("openai/local-coder",),
    ),
    Store(
        "cline",
        "cline/home/.cline/data",
        ".cline/data",
        {"CLINE_DIR": "..", "CLINE_DATA_DIR": ".", "CLINE_SESSION_DATA_DIR": "sessions"},
        below=in_an_editor("globalStorage/saoudrizwan.claude-dev"),
        credentials=("settings/providers.json", "secrets.json", "db/secrets.db"),
        spoil=spoil_cline,
        resumes="cline --id ID",
        unpriced=("qwen3-coder",),
        output="outputTokens",
        fork_pointer="forkedFromSessionId",
    ),
    Store(
        "roo",
        cline.write_task,
        "{app}/Code/User/globalStorage/rooveterinaryinc.roo-cline",
        below=in_an_editor("globalStorage/rooveterinaryinc.roo-cline"),
        credentials=("settings/mcp_settings.json",),
        spoil=lambda root: cline.write_task(root, {"say": "hologram"}, 7),
        output="tokensOut",
        on_windows=("(/work/shop)", "(C:/work/my-app)"),
    ),
]
