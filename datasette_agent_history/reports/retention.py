"""Whether an agent could delete history before the next sync."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_history_ingest.machine.host import this_host
from agent_history_ingest.model import times
from agent_history_ingest.readers import all_readers

from ..base.formatting import counted
from ..base.records import Record

NOTICE_DAYS = 7
_DAY_MS = 86_400_000


def retention_warnings(sources: Iterable[Record]) -> Iterator[str]:
    """What was written just after a source's last sync is the first thing that can be lost."""
    host_id = this_host(mint=False).host_id
    for source in sources:
        reader = all_readers().get(source["runtime"])
        if not reader or source["host_id"] != host_id:
            continue
        days = reader.retention_days(Path(source["root"]))
        age = (times.ms_between(source["synced_at"], times.now()) or 0) // _DAY_MS
        if days is not None and days - age <= NOTICE_DAYS:
            setting = f" (`{reader.retention_setting}`)" if reader.retention_setting else ""
            synced = f"{counted(age, 'day')} ago" if age else "within a day"
            yield (
                f"{reader.label} deletes transcripts in {source['root']} after {counted(days, 'day')}{setting}, "
                f"and the last sync was {synced}. What is not synced in time is lost: keep them longer, or run "
                "`agent-history service install`."
            )
