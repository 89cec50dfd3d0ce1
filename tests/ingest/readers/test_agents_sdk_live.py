"""The real SDKs, against a mock model on loopback, with their export to OpenAI removed.

For TypeScript, set AGENTS_SDK_NODE_FOLDER to a folder in which `npm install @openai/agents zod` was run.
"""

import importlib.util
import json
import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

NODE_FOLDER = os.environ.get("AGENTS_SDK_NODE_FOLDER")
needs_python_sdk = pytest.mark.skipif(
    not importlib.util.find_spec("agents"), reason="openai-agents is absent"
)
USAGE = "select count(*), sum(input_tokens), sum(cached_input_tokens), sum(output_tokens) from usage_events"

PYTHON_APP = """
import sys
from agents import Agent, RunConfig, Runner, set_default_openai_api
import agent_history_ingest.agents_sdk as history

history.install(*sys.argv[2:], replace=True)
set_default_openai_api(sys.argv[1])
botanist = Agent(name="Botanist", model="gpt-5-mini")
gardener = Agent(name="Gardener", model="gpt-5-mini", tools=[botanist.as_tool("ask", "Ask a botanist")])
print(Runner.run_sync(gardener, "Why do tulips droop?", run_config=RunConfig(group_id="bed")).final_output)
"""
NODE_APP = """
import * as sdk from "@openai/agents";

const exporter = new sdk.OpenAITracingExporter({ endpoint: process.env.ENDPOINT, apiKey: "token-for-tests" });
sdk.setTraceProcessors([new sdk.BatchTraceProcessor(exporter)]);
sdk.setOpenAIAPI(process.env.API);
const botanist = new sdk.Agent({ name: "Botanist", model: "gpt-5-mini" });
const tools = [botanist.asTool({ toolName: "ask", toolDescription: "Ask a botanist" })];
const execute = async () => ({ tripwireTriggered: false, outputInfo: (await sdk.run(botanist, "Fit?")).finalOutput });
const guards = { inputGuardrails: [{ name: "before", execute }], outputGuardrails: [{ name: "after", execute }] };
const gardener = new sdk.Agent({ name: "Gardener", model: "gpt-5-mini", tools, ...guards });
await new sdk.Runner({ groupId: "bed" }).run(gardener, "Why do tulips droop?");
await sdk.getGlobalTraceProvider().forceFlush();
"""


class Model(BaseHTTPRequestHandler):
    """Calls the tool that it is offered once, and otherwise answers."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        number, mark = len(self.server.served) + 1, uuid.uuid4().hex
        read, cached, written = usage = (1000 + 100 * number, 64 * number, 7 * number)
        self.server.served.append(usage)
        calls = request.get("tools") and "call_" not in json.dumps(
            request.get("input") or request["messages"]
        )
        function = {"name": "ask", "arguments": '{"input": "Tulips?"}'}
        if "messages" in request:
            call = {"tool_calls": [{"id": f"call_{mark}", "type": "function", "function": function}]}
            message = {"role": "assistant"} | (call if calls else {"content": "Thirst."})
            counts = {"prompt_tokens": read, "completion_tokens": written}
            counts["prompt_tokens_details"] = {"cached_tokens": cached}
            reply = {"object": "chat.completion", "choices": [{"index": 0, "message": message}]}
        else:
            text = {"type": "output_text", "text": "Thirst.", "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [text]}
            item = {"type": "function_call", "call_id": f"call_{mark}", **function} if calls else item
            counts = {"input_tokens": read, "output_tokens": written}
            counts["input_tokens_details"] = {"cached_tokens": cached, "cache_write_tokens": 0}
            counts["output_tokens_details"] = {"reasoning_tokens": 0}
            reply = {"object": "response", "status": "completed"}
            reply["output"] = [item | {"id": f"item_{mark}", "status": "completed"}]
        reply |= {
            "id": f"resp_{mark}",
            "model": "gpt-5-mini",
            "usage": counts | {"total_tokens": read + written},
        }
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def served(monkeypatch):
    """What the mock has served so far, in the columns of USAGE."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.served = []
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key-for-the-mock")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield lambda: (len(server.served), *map(sum, zip(*server.served, strict=True)))
        server.shutdown()


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result


@needs_python_sdk
@pytest.mark.parametrize("api", ["responses", "chat_completions"])
def test_python_lands_by_the_processor_with_model_and_text(history, served, api):
    run(sys.executable, "-c", PYTHON_APP, api)
    assert history.run("sync").exit_code == 0

    assert history.rows(USAGE) == [served()] == [(3, 3600, 384, 42)]
    assert history.rows("select thread_id, model, unpriced_responses from threads") == [
        ("bed", "gpt-5-mini", 0)
    ]
    assert history.rows(
        "select kind, coalesce(action, text) from items where kind <> 'context' order by seq"
    ) == [
        ("prompt", "Why do tulips droop?"),
        ("tool_call", "delegate"),
        ("message", "Thirst."),
    ]


@needs_python_sdk
def test_a_spool_that_cannot_be_written_does_not_break_the_application(served, tmp_path):
    (tmp_path / "file").touch()
    result = run(sys.executable, "-c", PYTHON_APP, "responses", tmp_path / "file/spool")

    assert result.stdout == "Thirst.\n"
    assert result.stderr.count("Traces are not being recorded") == 1


def test_without_the_sdk_the_install_command_is_given():
    code = "import sys; sys.modules['agents'] = None; import agent_history_ingest.agents_sdk"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert "pip install 'datasette-agent-history[agents-sdk]'" in result.stderr


@pytest.fixture
async def endpoint(history, monkeypatch):
    import uvicorn

    monkeypatch.setenv("AGENT_HISTORY_TOKEN", "token-for-tests")
    history.run("sync")
    server = uvicorn.Server(uvicorn.Config((await history.serve()).app(), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.05)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/-/history/history/traces"
        server.should_exit = True
        thread.join()


@pytest.mark.skipif(not NODE_FOLDER, reason="AGENTS_SDK_NODE_FOLDER is not set")
@pytest.mark.parametrize("api", ["responses", "chat_completions"])
def test_typescript_lands_by_the_endpoint(history, served, endpoint, api):
    variables = os.environ | {"ENDPOINT": endpoint, "API": api}
    run("node", "--input-type=module", "-e", NODE_APP, cwd=NODE_FOLDER, env=variables)
    assert history.run("sync").exit_code == 0

    assert history.rows(USAGE) == [served()] == [(5, 6500, 960, 105)]
    assert history.rows("select thread_id, prompts, tool_calls from threads") == [("bed", 1, 1)]
