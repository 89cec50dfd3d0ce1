-- It starts empty: a thread that has no rows here is summed when it is asked about.
create table call_totals (
  thread_id text not null,
  tool text,
  mcp_server text,
  skill text,
  action text,
  command_program text,
  first_at text,
  last_at text,
  calls integer,
  commands integer,
  repeats integer,
  finished integer,
  errors integer,
  truncated integer,
  total_ms integer,
  durations text
);
create index call_totals_thread on call_totals (thread_id);

drop index items_not_ok;
create index items_not_ok on items (ts, status, origin, thread_id, tool, error_class, output_chars, item_id)
where status <> 'ok';

create index turns_started on turns (started_at, thread_id, origin, prompts);
