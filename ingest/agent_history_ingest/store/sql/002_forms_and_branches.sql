alter table items add column form text;
alter table responses add column git_branch text;
alter table usage_totals add column git_branch text;
alter table coverage add column ignored_records text;
alter table coverage add column unaccounted_records text;
alter table coverage add column threads_present text;
alter table sightings add column deleted integer;
alter table responses add column missing_output_tokens integer;
alter table responses add column missing_usd real;
alter table turns add column missing_output_tokens integer;
alter table turns add column missing_usd real;
alter table usage_totals add column missing_output_tokens integer;
alter table usage_totals add column missing_usd real;
alter table threads add column missing_output_tokens integer;
alter table threads add column missing_usd real;
alter table session_totals add column missing_output_tokens integer;
alter table session_totals add column missing_usd real;

create table past_prices (
  model text not null,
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
  until text not null,
  primary key (model, until)
);

-- A remote of dots alone names no repository.
delete from folders where trim(repo, './') = '';
update sightings set repo = null where trim(repo, './') = '';
update threads set repo = null where trim(repo, './') = '';

-- Until a response is read again, its thread's branch is the best that is known.
update responses set git_branch = (select git_branch from threads where thread_id = responses.thread_id);
update usage_totals set git_branch = (select git_branch from threads where thread_id = usage_totals.thread_id);
