"""The reader kit is what its page says, and all that the built-in readers use."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

from agent_history_ingest import reader_api, readers
from support import ROOT

KIT = {name: getattr(reader_api, name) for name in reader_api.__all__}
MODULES = {name: value for name, value in KIT.items() if inspect.ismodule(value)}
IN_MODULES = {f"{name}.{member}" for name, module in MODULES.items() for member in module.__all__}


def test_each_name_is_what_a_type_checker_takes_it_for():
    source = inspect.getsource(reader_api).replace("if TYPE_CHECKING:", "if True:")
    checked = {"__name__": reader_api.__name__, "__package__": reader_api.__package__}
    exec(source, checked)

    assert [name for name, value in KIT.items() if checked[name] is not value] == []


def test_the_page_describes_every_name():
    table = (ROOT / "docs/adding-a-reader.md").read_text("utf-8").partition("## The kit")[2]

    assert (KIT.keys() - MODULES.keys() | IN_MODULES) - set(re.findall(r"`([\w.]+)`", table)) == set()


def test_built_in_readers_use_only_the_promised_names_of_its_modules():
    used = set()
    for path in Path(readers.__file__).parent.glob("*/*.py"):
        source = path.read_text("utf-8")
        imported = re.findall(r"\w+", " ".join(re.findall(r"reader_api import (\([^)]*|.*)", source)))
        for name in MODULES.keys() & imported:
            used.update(re.findall(rf"(?<![\w.]){name}\.\w+", source))

    assert used == IN_MODULES


def test_listing_the_readers_loads_no_parser():
    code = "import sys, agent_history_ingest.readers as it; it.all_readers(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()

    assert {name.rpartition(".")[2] for name in loaded if ".reading." in name} == {
        "discovery",
        "editors",
        "reader",
    }
    assert "msgspec" not in loaded
