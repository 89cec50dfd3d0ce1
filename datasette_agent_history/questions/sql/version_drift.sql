-- title: Drift between versions
-- group: The data itself
-- about: Cache share and failed turns for each release of an agent and the client that started it, oldest first.
--   All of a thread's turns count under the one version recorded for it.
-- chart: circle x=runtime_version y=cache_share color=client size=turns
-- columns: runtime text, runtime_version text, client text, first_at text, last_at text, threads integer,
--   turns integer, failed_turns integer, failed_share number, input_tokens integer, cache_share number

select
  chosen.runtime,
  chosen.runtime_version,
  chosen.originator as client,
  min(turns.started_at) as first_at,
  max(turns.started_at) as last_at,
  count(distinct turns.thread_id) as threads,
  count(*) as turns,
  count(*) filter (where turns.status = 'failed') as failed_turns,
  1.0 * count(*) filter (where turns.status = 'failed') / count(*) as failed_share,
  sum(turns.input_tokens) as input_tokens,
  1.0 * sum(turns.cached_input_tokens) / nullif(sum(turns.input_tokens), 0) as cache_share
from turns
join chosen using (thread_id)
where turns.origin <> 'copied-context' and in_period(turns.started_at)
group by 1, 2, 3
order by 1, 4, 2, 3
