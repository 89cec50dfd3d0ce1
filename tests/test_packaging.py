"""What is installed holds everything that the checkout runs on."""

import subprocess
import sys
import tarfile
import zipfile

from support import ROOT

PLACES = {
    "ingest/agent_history_ingest": "agent_history_ingest",
    "datasette_agent_history": "datasette_agent_history",
    "templates": "datasette_agent_history/templates",
}


def built(kind, project, folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", folder], cwd=project, check=True
    )
    (path,) = folder.iterdir()
    return path


def test_a_wheel_built_from_the_sdist_holds_every_file_and_finds_its_own(tmp_path):
    with tarfile.open(built("sdist", ROOT, tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    with zipfile.ZipFile(built("wheel", source, tmp_path / "wheel")) as wheel:
        wheel.extractall(tmp_path / "installed")
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}

    assert held == {"datasette_agent_history/metadata.yaml"} | {
        f"{place}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, place in PLACES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    script = "from datasette_agent_history.base.shipped import TEMPLATES; print(TEMPLATES)"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "installed", text=True)
    assert found.strip() == str(tmp_path / "installed" / "datasette_agent_history" / "templates")
