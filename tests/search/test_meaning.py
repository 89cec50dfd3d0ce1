"""`embed`, with a model so small that the test knows what it takes each word to mean."""

import hashlib
import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agent_history_ingest.machine.companions import VECTORS
from datasette_agent_history.base import extras
from datasette_agent_history.base.history import History as Opened
from datasette_agent_history.search import vectors

onnx, numpy = pytest.importorskip("onnx"), pytest.importorskip("numpy")

SENSES = [("car", "automobile", "tyres"), ("doctor", "physician"), ("bread", "loaf")]


def write_model(folder, senses=SENSES):
    words = {word: sense for sense, alike in enumerate(senses) for word in alike}
    table = numpy.vstack([numpy.zeros(len(senses)), numpy.eye(len(senses))[list(words.values())]])
    helper, kinds = onnx.helper, onnx.TensorProto
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "senses",
        [helper.make_tensor_value_info("input_ids", kinds.INT64, [1, "length"])],
        [helper.make_tensor_value_info("states", kinds.FLOAT, [1, "length", len(senses)])],
        [onnx.numpy_helper.from_array(table.astype("float32"), "table")],
    )
    folder.mkdir()
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, folder / "model.onnx")
    vocabulary = {word: number for number, word in enumerate(["[UNK]", *words])}
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "vocab": vocabulary} | pieces,
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "model")


@pytest.fixture
def car(history, said, model):
    said("Call the doctor", "Called.")
    session = said("Wash the car", "Washed.")
    history.sync()
    assert history.json("embed", "--model", model)["embedded"] == 4
    return session


def found(history, query, *flags):
    return [(each["id"], each["matched"]) for each in history.json("search", query, *flags)["ranked"]]


def refresh(history):
    history.save()
    return history.run("sync", "--claude", history.folder / "claude", "--workers", "0")


def stored(history, column="item_id"):
    with closing(sqlite3.connect(VECTORS.beside(history.db))) as db:
        return [value for (value,) in db.execute(f"select {column} from passages")]


def test_search_blends_meaning_in_and_keeps_its_promises(history, car):
    answer = history.json("search", "automobile")

    (result,) = answer["ranked"]
    assert (result["id"], result["matched"], result["excerpt"]) == (car.id, "meaning", "Wash the car")
    assert (result["missing"], answer["results"]) == (["automobile"], [])
    for flags in (["--exact"], ["--in", "tools"], ["--project", "other"], ["--until", "2001-01"]):
        assert found(history, "automobile", *flags) == []
    assert found(history, '"automobile"') == []


def test_the_default_model_is_not_asked_about_a_script_that_it_cannot_read(history, car, model, monkeypatch):
    from datasette_agent_history.search import meaning

    assert found(history, "automobile 天气预报") == [(car.id, "meaning")]
    monkeypatch.setattr(meaning, "DEFAULT_MODEL", str(model.resolve()))
    assert found(history, "automobile 天气预报") == []


def test_meaning_orders_sessions_with_the_same_words(history, car, said):
    loaf = said("Fetch the bread", at="2026-01-01T09:00:00Z")
    doctor = said("Fetch the doctor", at="2026-02-01T09:00:00Z")
    refresh(history)

    assert found(history, "fetch loaf")[0][0] == loaf.id
    VECTORS.beside(history.db).unlink()
    assert found(history, "fetch loaf")[0][0] == doctor.id


def test_a_refresh_embeds_only_what_is_new(history, car, monkeypatch):
    from datasette_agent_history.search.encoder import Encoder

    seen, packed = [], Encoder.packed
    monkeypatch.setattr(Encoder, "packed", lambda self, texts: seen.extend(texts) or packed(self, texts))
    car.prompt("Slice the bread")
    car.reply("Washed.")
    refresh(history)

    assert seen == ["Slice the bread"]
    assert found(history, "loaf") == [(car.id, "meaning")]
    assert history.json("embed")["embedded"] == 0


def test_an_interrupted_run_goes_on_where_it_stopped(history, car, model):
    def interrupt(done, total):
        raise KeyboardInterrupt

    whole = sorted(stored(history, "item_id || hex(vector)"))
    VECTORS.beside(history.db).unlink()
    with Opened(history.db) as opened, pytest.raises(KeyboardInterrupt):
        vectors.embed(opened, str(model), interrupt)

    assert history.json("embed")["embedded"] == 2
    assert sorted(stored(history, "item_id || hex(vector)")) == whole


def test_another_model_starts_afresh_and_a_bad_one_costs_nothing(history, car, tmp_path):
    other = write_model(tmp_path / "other", [("car", "wagon"), ("doctor",)])
    assert history.json("embed", "--model", other)["embedded"] == 4

    (broken := write_model(tmp_path / "broken")).joinpath("model.onnx").write_text("not a model")
    for folder, cause in [
        (broken, "cannot be used"),
        (tmp_path, "holds no model"),
        ("./none", "is no folder"),
    ]:
        assert cause in history.run("embed", "--model", folder).stderr
    assert found(history, "wagon") == [(car.id, "meaning")]


def test_forget_reaches_the_vectors_and_publish_leaves_them(history, car, tmp_path):
    history.json("forget", car.id, "--yes")

    assert len(stored(history)) == 2
    assert car.id.encode() not in VECTORS.beside(history.db).read_bytes()
    history.json("publish", tmp_path / "site")
    assert (tmp_path / "site").is_dir()
    assert not list((tmp_path / "site").rglob("*vectors*"))


@pytest.mark.parametrize("fault", ["no extra", "damaged file", "model gone"])
def test_words_are_still_found_without_meaning(history, said, model, monkeypatch, fault):
    from datasette_agent_history.search.encoder import encoder_in

    session = said("Wash the car")
    history.sync()
    history.json("embed", "--model", model)
    encoder_in.cache_clear()
    if fault == "no extra":
        monkeypatch.setitem(extras._MODULES, "semantic", ("not_installed",))
        assert "[semantic]" in history.run("embed").stderr
    elif fault == "damaged file":
        VECTORS.beside(history.db).write_text("rubbish " * 100)
    else:
        (model / "model.onnx").unlink()

    answer = history.json("search", "washing automobile")
    assert [each["id"] for each in answer["ranked"]] == [session.id]
    assert ["agent-history embed" in each for each in answer["warnings"]] == [True] * (fault != "no extra")
    session.prompt("And dry it")
    synced = refresh(history)
    assert (synced.exit_code, "was not embedded" in synced.stderr) == (0, True)


async def test_a_sessions_page_lists_similar_ones(history, car, said):
    tyres = said("New tyres for the automobile", "Fitted.")
    refresh(history)

    page = (await (await history.serve()).client.get(f"/-/history/history/session/{car.id}")).text

    listed = page.partition('id="similar"')[2].partition("</section>")[0]
    assert (tyres.id in listed, listed.count("<li>")) == (True, 1)


def test_only_embed_asks_the_hub(history, said, model):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            file = model / self.path.partition("/resolve/")[2].partition("/")[2]
            body = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if body else 404)
            headers = {"ETag": hashlib.sha1(body).hexdigest()} if body else {"X-Error-Code": "EntryNotFound"}
            for name, value in (headers | {"X-Repo-Commit": "a" * 40, "Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    session = said("Wash the car")
    history.sync()
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        kept = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        variables = kept | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}

        def command(*words):
            line = [sys.executable, "-m", "datasette_agent_history", *words, "--json", "--db", history.db]
            return json.loads(subprocess.check_output(line, env=variables))

        assert command("embed", "--model", "acme/senses")["model"] == "acme/senses"
        assert any(path.endswith("/acme/senses/resolve/main/model.onnx") for path in asked)
        asked.clear()
        assert command("search", "automobile")["ranked"][0]["id"] == session.id
        assert (command("embed")["embedded"], asked) == (0, [])
        hub.shutdown()
