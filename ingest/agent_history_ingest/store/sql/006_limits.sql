alter table token_counts add column primary_resets_at text;
alter table token_counts add column secondary_resets_at text;

create table limit_samples (
  thread_id text not null references threads (thread_id),
  ts text not null,
  primary_window_minutes integer,
  primary_used_percent real,
  primary_resets_at text,
  secondary_window_minutes integer,
  secondary_used_percent real,
  secondary_resets_at text,
  source_id text references provenance (source_id),
  origin text,
  primary key (thread_id, ts)
) without rowid;
