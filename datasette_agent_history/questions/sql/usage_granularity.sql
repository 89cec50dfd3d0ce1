-- title: Threads and turns with usage
-- group: The data itself
-- about: How many threads and turns have token usage, by agent. Those without it are missing from every cost, as
--   when a turn was interrupted before its first response.
-- chart: circle x=with_usage_share:quantitative y=runtime:nominal
-- columns: runtime text, threads integer, threads_with_usage integer, threads_without_usage integer,
--   turns integer, turns_with_usage integer, turns_without_usage integer, with_usage_share number

with by_thread as (
  select thread_id, count(*) as turn_count, count(coalesce(input_tokens, output_tokens)) as with_usage
  from turns
  where origin <> 'copied-context' and in_period(turns.started_at)
  group by thread_id
)
select
  chosen.runtime,
  count(*) as threads,
  count(coalesce(chosen.input_tokens, chosen.output_tokens)) as threads_with_usage,
  count(*) filter (where coalesce(chosen.input_tokens, chosen.output_tokens) is null) as threads_without_usage,
  coalesce(sum(by_thread.turn_count), 0) as turns,
  coalesce(sum(by_thread.with_usage), 0) as turns_with_usage,
  coalesce(sum(by_thread.turn_count - by_thread.with_usage), 0) as turns_without_usage,
  1.0 * sum(by_thread.with_usage) / sum(by_thread.turn_count) as with_usage_share
from chosen
left join by_thread on by_thread.thread_id = chosen.thread_id
where by_thread.thread_id is not null or in_period(chosen.started_at)
group by 1
order by 1
