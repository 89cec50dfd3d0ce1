-- store/tables.py lists every table's declaration. Long text comes last in a row, so that a scan of the
-- other columns never follows an overflow page. A table that metadata.yaml hides has no foreign keys:
-- datasette-graphql fails on a key that leads to or from one.

create table settings (
  key text primary key,
  value text
);

create table provenance (
  source_id text primary key,
  runtime text not null,
  root text,
  host_id text,
  hostname text,
  os_user text,
  labels text not null default '{}',
  versions_seen text not null default '[]',
  window_cutoff text,
  schema_version integer,
  ingester_version text,
  synced_at text,
  problem text,
  cannot_say text
);

create table threads (
  thread_id text primary key,
  title text,
  runtime text not null,
  project text,
  started_at text,
  updated_at text,
  usd real,
  model text,
  prompts integer not null default 0,
  tool_calls integer not null default 0,
  tool_errors integer not null default 0,
  turn_count integer not null default 0,
  response_count integer not null default 0,
  unpriced_responses integer not null default 0,
  input_tokens integer,
  cached_input_tokens integer,
  cache_write_input_tokens integer,
  cache_write_1h_input_tokens integer,
  output_tokens integer,
  reasoning_output_tokens integer,
  active_ms integer,
  role text not null default 'main',
  parent_thread_id text references threads (thread_id),
  relation text,
  lineage_id text references threads (thread_id),
  lineage_depth integer,
  repo text,
  git_branch text,
  cwd text,
  folder text,
  runtime_version text,
  originator text,
  title_source text,
  opening_hash text,
  archived integer not null default 0,
  in_window integer not null default 1,
  source_gone integer not null default 0,
  source_id text references provenance (source_id),
  origin text
);
create index threads_parent on threads (parent_thread_id);
create index threads_lineage on threads (lineage_id);
create index threads_folder on threads (folder);

create table turns (
  turn_id text primary key,
  thread_id text not null references threads (thread_id),
  seq integer,
  started_by text,
  status text,
  started_at text,
  ended_at text,
  duration_ms integer,
  active_ms integer,
  first_token_ms integer,
  tool_ms integer,
  model text,
  reasoning_effort text,
  context_window integer,
  undone integer not null default 0,
  prompts integer not null default 0,
  tool_calls integer not null default 0,
  tool_errors integer not null default 0,
  response_count integer not null default 0,
  unpriced_responses integer not null default 0,
  input_tokens integer,
  cached_input_tokens integer,
  output_tokens integer,
  peak_input_tokens integer,
  usd real,
  position integer,
  steps integer,
  copy_key text,
  source_id text references provenance (source_id),
  origin text,
  error text
);
create index turns_thread on turns (thread_id, seq);
create index turns_copy_key on turns (copy_key) where copy_key is not null;

create table responses (
  thread_id text not null references threads (thread_id),
  response_id text not null,
  turn_id text references turns (turn_id),
  ts text,
  model text,
  basis text not null,
  usd real,
  input_tokens integer,
  cached_input_tokens integer,
  cache_write_input_tokens integer,
  cache_write_1h_input_tokens integer,
  output_tokens integer,
  reasoning_output_tokens integer,
  wasted_output_tokens integer,
  web_searches integer,
  speed text,
  service_tier text,
  inference_geo text,
  reasoning_effort text,
  shape_id text references request_shapes (shape_id),
  action text,
  turn_position integer,
  gap_ms integer,
  previous_input_tokens integer,
  previous_model text,
  previous_shape_id text,
  pricing_version text,
  copy_key text,
  source_id text references provenance (source_id),
  origin text,
  primary key (thread_id, response_id)
);
create index responses_copy_key on responses (copy_key) where copy_key is not null;

create table items (
  item_id text primary key,
  id integer not null unique,
  thread_id text not null references threads (thread_id),
  turn_id text references turns (turn_id),
  seq integer,
  ts text,
  kind text not null,
  origin text,
  tool text,
  action text,
  status text,
  exit_code integer,
  error_class text,
  duration_ms integer,
  reported_duration_ms integer,
  mcp_server text,
  skill text,
  command_program text,
  command_pipe text,
  output_chars integer,
  output_truncated integer,
  lines_added integer,
  lines_deleted integer,
  image_count integer,
  image_tokens integer,
  spawned_thread_id text references threads (thread_id),
  enclosing_item_id text references items (item_id),
  response_id text,
  copy_key text,
  source_id text references provenance (source_id),
  path text,
  command text,
  text text
);
create index items_thread on items (thread_id, seq);
create index items_turn on items (turn_id);
create index items_spawned on items (spawned_thread_id) where spawned_thread_id is not null;
create index items_enclosing on items (enclosing_item_id) where enclosing_item_id is not null;
create index items_not_ok on items (ts) where status <> 'ok';

create table item_blobs (
  item_id text primary key references items (item_id),
  input text,
  diff text,
  output text
);

create table file_touches (
  item_id text not null references items (item_id),
  path text not null,
  access text not null,
  thread_id text not null references threads (thread_id),
  ts text,
  lines_added integer,
  lines_deleted integer,
  source_id text references provenance (source_id),
  origin text,
  primary key (item_id, path, access)
);
create index file_touches_thread on file_touches (thread_id);
create index file_touches_path on file_touches (path);

create table git_refs (
  ref_id text primary key,
  thread_id text not null references threads (thread_id),
  item_id text references items (item_id),
  ts text,
  kind text not null,
  sha text,
  branch text,
  number integer,
  url text,
  repo text,
  copy_key text,
  source_id text references provenance (source_id),
  origin text
);
create index git_refs_thread on git_refs (thread_id);

create table token_counts (
  thread_id text not null references threads (thread_id),
  sample_id text not null,
  turn_id text references turns (turn_id),
  ts text,
  total_input_tokens integer,
  total_output_tokens integer,
  context_tokens integer,
  context_window integer,
  limit_id text,
  primary_window_minutes integer,
  primary_used_percent real,
  secondary_window_minutes integer,
  secondary_used_percent real,
  limit_reached text,
  credit_balance real,
  plan text,
  source_id text references provenance (source_id),
  origin text,
  primary key (thread_id, sample_id)
) without rowid;

create table events (
  event_id text primary key,
  thread_id text not null references threads (thread_id),
  turn_id text references turns (turn_id),
  ts text,
  kind text not null,
  cause text,
  tokens_before integer,
  tokens_after integer,
  usd real,
  since text,
  from_position integer,
  to_position integer,
  copy_key text,
  source_id text references provenance (source_id),
  origin text,
  message text
);
create index events_thread on events (thread_id);
create index events_copy_key on events (copy_key) where copy_key is not null;

create table logs (
  log_id text primary key,
  thread_id text references threads (thread_id),
  ts text,
  level text,
  target text,
  source_id text references provenance (source_id),
  origin text,
  message text
);
create index logs_thread on logs (thread_id);

create table request_shapes (
  shape_id text primary key,
  tool_count integer,
  tools_chars integer,
  system_chars integer,
  source_id text references provenance (source_id),
  origin text,
  tool_names text
);

create table fork_edges (
  child_thread_id text primary key references threads (thread_id),
  parent_thread_id text not null references threads (thread_id),
  kind text not null,
  evidence text not null,
  ambiguous integer not null,
  shared_rows integer not null,
  source_id text references provenance (source_id),
  origin text
);
create index fork_edges_parent on fork_edges (parent_thread_id);

create table sightings (
  thread_id text not null,
  source_id text not null,
  path text not null,
  holds integer not null,
  title text,
  title_source text,
  cwd text,
  repo text,
  git_branch text,
  runtime_version text,
  originator text,
  role text,
  archived integer,
  opened_at text,
  last_at text,
  listed_turns integer,
  listed_tokens integer,
  runtime text,
  stand_in integer not null default 0,
  origin text,
  primary key (thread_id, source_id, path)
);
create index sightings_unit on sightings (source_id, path);

create table anchors (
  thread_id text not null,
  anchor text not null,
  position integer,
  primary key (thread_id, anchor)
) without rowid;
create index anchors_anchor on anchors (anchor);

create table lineage_claims (
  thread_id text not null,
  parent_thread_id text not null,
  evidence text not null,
  kind text not null,
  certainty text not null,
  position integer not null,
  primary key (thread_id, parent_thread_id, evidence)
) without rowid;
create index lineage_claims_parent on lineage_claims (parent_thread_id);

create table folders (
  host_id text not null,
  folder text not null,
  repo text not null,
  evidence text not null,
  primary key (host_id, folder)
);

create table session_totals (
  lineage_id text primary key,
  title text,
  runtime text,
  project text,
  git_branch text,
  model text,
  started_at text,
  updated_at text,
  usd real,
  prompts integer,
  tool_calls integer,
  tool_errors integer,
  thread_count integer,
  subagent_count integer,
  depth integer,
  turn_count integer,
  response_count integer,
  unpriced_responses integer,
  input_tokens integer,
  cached_input_tokens integer,
  cache_write_input_tokens integer,
  cache_write_1h_input_tokens integer,
  output_tokens integer,
  reasoning_output_tokens integer,
  active_ms integer,
  source_gone integer,
  source_id text
);
create index session_totals_updated on session_totals (updated_at);

create table usage_totals (
  thread_id text not null,
  ts text,
  model text,
  basis text,
  reasoning_effort text,
  response_count integer,
  unpriced_responses integer,
  input_tokens integer,
  cached_input_tokens integer,
  cache_write_input_tokens integer,
  cache_write_1h_input_tokens integer,
  output_tokens integer,
  reasoning_output_tokens integer,
  usd real
);
create index usage_totals_thread on usage_totals (thread_id);

create table coverage (
  source_id text not null references provenance (source_id),
  path text not null,
  format text,
  lines integer,
  bad_lines integer,
  bad_positions text,
  unknown_types text,
  modelled integer,
  reason text,
  last_at text,
  store_version integer,
  known_store_version integer,
  primary key (source_id, path)
);

create table ingest_ledger (
  source_id text not null,
  path text not null,
  state text not null,
  size integer,
  mtime_ns integer,
  reader_version integer,
  rewritten integer not null default 0,
  archived integer not null default 0,
  side_files text,
  watermark integer,
  hashed_bytes integer,
  prefix_hash text,
  checkpoint text,
  primary key (source_id, path)
);

create table ingest_runs (
  run_id integer primary key,
  started_at text,
  finished_at text,
  duration_ms integer,
  mode text,
  sources integer,
  units_found integer,
  units_read integer,
  units_failed integer,
  units_gone integer,
  bytes_read integer,
  threads_changed integer,
  ingester_version text
);

create table prices (
  model text primary key,
  source text not null,
  input real,
  output real,
  cache_read real,
  cache_write real,
  cache_write_1h real,
  long_context_above integer,
  long_input real,
  long_output real,
  long_cache_read real,
  long_cache_write real,
  long_cache_write_1h real,
  fast_multiplier real,
  priority_multiplier real,
  flex_multiplier real,
  batch_multiplier real,
  us_multiplier real,
  web_search real,
  context_window integer,
  pricing_version text
);

create table model_rates (
  model text primary key,
  priced_as text,
  source text,
  input real,
  output real,
  cache_read real,
  cache_write real,
  cache_write_1h real,
  context_window integer
);

-- It keeps no text of its own. search_index.py says what each column holds.
create virtual table items_fts using fts5 (
  dialogue, dialogue_parts, aside, call, input, output, other_parts,
  content = '', tokenize = 'unicode61 remove_diacritics 2'
);

create virtual table titles_fts using fts5 (
  title, parts, thread_id unindexed, tokenize = 'unicode61 remove_diacritics 2'
);

create view usage_events as
select * from responses where origin <> 'copied-context';

create view sessions as
select * from session_totals;

create view turn_summaries as
select
  turns.turn_id, turns.thread_id, turns.seq, turns.started_at, turns.started_by, turns.status, turns.undone,
  (
    select text from items
    where items.turn_id = turns.turn_id and kind in ('prompt', 'brief') order by items.seq limit 1
  ) as prompt,
  (
    select text from items
    where items.turn_id = turns.turn_id and kind = 'message' order by items.seq desc limit 1
  ) as answer,
  turns.model, turns.response_count, turns.tool_calls, turns.tool_errors,
  turns.input_tokens, turns.output_tokens, turns.usd, turns.duration_ms
from turns
where turns.origin <> 'copied-context';

create view tool_timeline as
select
  item_id, thread_id, turn_id, seq, ts, tool, action, command, path, status, exit_code, duration_ms,
  enclosing_item_id, spawned_thread_id
from items
where kind = 'tool_call' and origin <> 'copied-context';

create view file_diffs as
select
  file_touches.item_id, file_touches.thread_id, file_touches.ts, file_touches.path,
  file_touches.lines_added, file_touches.lines_deleted, item_blobs.diff
from file_touches
join item_blobs on item_blobs.item_id = file_touches.item_id
where file_touches.access = 'write' and file_touches.origin <> 'copied-context';

create view session_metrics as
select
  lineage_id, title, runtime, project, started_at, turn_count, prompts, tool_calls, tool_errors,
  1.0 * tool_errors / nullif(tool_calls, 0) as failure_rate,
  1.0 * cached_input_tokens / nullif(input_tokens, 0) as cache_rate,
  1.0 * tool_calls / nullif(turn_count, 0) as tools_per_turn,
  usd / nullif(prompts, 0) as usd_per_prompt,
  active_ms, usd, unpriced_responses
from session_totals;
