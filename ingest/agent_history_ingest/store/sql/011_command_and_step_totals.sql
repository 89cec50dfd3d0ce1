create table command_totals (
  thread_id text not null,
  turn_id text,
  status text,
  exit_code integer,
  first_at text,
  last_at text,
  commands integer,
  with_reported_duration integer,
  zero_duration integer
);
create index command_totals_thread on command_totals (thread_id);

create table step_totals (
  thread_id text not null,
  model text,
  git_branch text,
  action text,
  is_start integer,
  from_position integer,
  first_at text,
  last_at text,
  responses integer,
  priced integer,
  usd real,
  missing_usd real,
  input_tokens integer,
  cached_input_tokens integer,
  output_tokens integer,
  with_input integer,
  uncached_tokens integer,
  with_uncached integer,
  growth_tokens integer,
  with_growth integer
);
create index step_totals_thread on step_totals (thread_id);

-- In this order, failures are counted by kind without being sorted.
drop index items_not_ok;
create index items_not_ok on items (tool, error_class, ts, status, origin, thread_id, output_chars, item_id)
where status <> 'ok';
