"""workspace.yaml, which has a session's title."""

from pathlib import PurePosixPath

import yaml

from ...reader_api import Reading, Sighting, first_text, limits, open_utf8


def read(reading: Reading) -> None:
    with open_utf8(reading.path) as file:
        text = file.read(limits.LINE_BYTES).decode("utf-8", "replace")
    reading.coverage.lines = 1
    try:
        # This loader makes every value text, so a title such as `no` or `1.10` stays as it was written.
        fields = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        reading.bad_line("not valid YAML")
        return
    thread_id = first_text(fields, "id") or PurePosixPath(reading.unit.path).parent.name
    # Even without a title, its folder keeps an excluded one out of the archive.
    sighting = Sighting(thread_id, cwd=first_text(fields, "cwd"))
    if title := first_text(fields, "name", "summary"):
        sighting.title = title.encode("utf-8", "replace").decode()
        sighting.title_source = "custom" if first_text(fields, "user_named") == "true" else "generated"
    reading.emit([sighting])
