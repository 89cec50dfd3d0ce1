"""Stands in for `codex app-server`, answering from `answers.json`: a list of method, parameters and reply."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path


def answer(answers, request):
    asked = request["params"]
    for method, wanted, reply in answers:
        if method == request["method"] and all(asked.get(name) == value for name, value in wanted.items()):
            return reply | {"id": request["id"]}
    return {"id": request["id"], "error": {"code": -32600, "message": "thread not found"}}


def describe_launch():
    home = Path(os.environ["CODEX_HOME"])
    files = {path.relative_to(home).as_posix(): path for path in home.rglob("*") if path.is_file()}
    paths = []
    if "state_5.sqlite" in files:
        with closing(sqlite3.connect(files["state_5.sqlite"])) as db:
            paths = [path for (path,) in db.execute("select rollout_path from threads")]
    contents = {name: path.read_text("latin-1") for name, path in files.items()}
    return {"home": str(home), "files": contents, "environment": dict(os.environ), "rollout_paths": paths}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "launch.json").write_text(json.dumps(describe_launch()))
    known = json.loads((folder / "answers.json").read_text())
    for line in sys.stdin:
        if "id" in (message := json.loads(line)):
            print(json.dumps({"method": "configWarning", "params": {}}))
            print(json.dumps(answer(known, message)), flush=True)
