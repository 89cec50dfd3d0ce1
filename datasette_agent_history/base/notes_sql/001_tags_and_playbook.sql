-- A removal is kept as a row, so that merging two machines' notes does not bring the tag back.
create table tag_changes (
  subject_kind text not null,
  subject_id text not null,
  key text not null,
  value text,
  thread_id text,
  author text,
  changed_at text not null,
  removed integer not null default 0,
  primary key (subject_kind, subject_id, key)
);

create index tag_changes_thread on tag_changes (thread_id);

create view tags as
select subject_kind, subject_id, key, value, thread_id, author, changed_at
from tag_changes where not removed;

create view thread_tags as
select subject_id as thread_id, json_group_object(key, value) as tags
from tags where subject_kind = 'thread' group by subject_id;

create table playbook (
  rule_id text primary key,
  text text not null,
  category text,
  tags text not null default '[]',
  negative integer not null default 0,
  thread_id text,
  author text,
  changed_at text not null,
  removed integer not null default 0
);
