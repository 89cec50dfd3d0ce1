"""The editor's search index: each chat as one text, without speakers."""

from functools import partial

from ...reader_api import Reading, Record, Revisits, Sighting, Timeline, text_of, times

_LEAST_MILLISECONDS = 10**11


def _updated_at(row: Record) -> str | None:
    at = row["updated_at"]
    if isinstance(at, str):
        return times.normalised(at)
    return times.from_epoch_ms(at * 1000 if isinstance(at, int | float) and at < _LEAST_MILLISECONDS else at)


def _body_of(chat_id: str, row: Record) -> Record:
    """The index reuses its row numbers, so the archive files a text under its chat."""
    return {"id": chat_id, "body": row["body"]}


def read(reading: Reading) -> None:
    revisits = Revisits(reading)
    with reading.database() as db:
        listed = db.select(
            "conversations", "id fts_rowid", "title updated_at is_archived source", key="id fts_rowid"
        )
        # A chat may be listed twice, once from the cloud's cache.
        ordered = sorted(listed, key=lambda row: (_updated_at(row) or "", row["source"] == "local"))
        for chat_id, row in {text_of(row["id"]): row for row in ordered}.items():
            if not chat_id or not (visit := revisits.begin(chat_id, row)):
                continue
            visit.lines, visit.last_at = 1, _updated_at(row)
            where, key = (
                ("where id = ?", chat_id) if reading.is_replay else ("where rowid = ?", row["fts_rowid"])
            )
            found = db.select("conversation_fts", "body", "", where, [key], "id", partial(_body_of, chat_id))
            body = "".join(text_of(each["body"]) or "" for each in found).strip()
            sighting = Sighting(chat_id, bool(body), text_of(row["title"]), "summary", last_at=visit.last_at)
            sighting.archived = bool(row["is_archived"])
            timeline = Timeline(sighting)
            if body:
                timeline.say("indexed", visit.last_at, "unknown", body)
            else:
                visit.signature = ""  # The text may be indexed later, with no change to its listing.
            reading.emit(timeline.take_rows())
    revisits.finish()
