"""The notes file's tables. A released step is never edited: a change is a new one."""

from pathlib import Path

from agent_history_ingest.machine.companions import NOTES

APPLICATION_ID = 0x41484E54  # "AHNT"

# `{0}` is the schema: where there is no notes file, an empty one in memory stands in for it.
STEPS = (
    (
        # A removal is kept as a row, so that merging two machines' notes does not bring the tag back.
        """
        create table {0}.tag_changes (
          subject_kind text not null,
          subject_id text not null,
          key text not null,
          value text,
          thread_id text,
          author text,
          changed_at text not null,
          removed integer not null default 0,
          primary key (subject_kind, subject_id, key)
        )
        """,
        "create index {0}.tag_changes_thread on tag_changes (thread_id)",
        """
        create view {0}.tags as
        select subject_kind, subject_id, key, value, thread_id, author, changed_at
        from tag_changes where not removed
        """,
        """
        create view {0}.thread_tags as
        select subject_id as thread_id, json_group_object(key, value) as tags
        from tags where subject_kind = 'thread' group by subject_id
        """,
        """
        create table {0}.playbook (
          rule_id text primary key,
          text text not null,
          category text,
          tags text not null default '[]',
          negative integer not null default 0,
          thread_id text,
          author text,
          changed_at text not null,
          removed integer not null default 0
        )
        """,
    ),
)


def notes_path(history: Path) -> Path:
    return NOTES.beside(history)
