-- title: Totals that differ from their rows
-- kind: zero
-- about: Stored totals of turns, threads and sessions that are not the sum of the rows beneath them.
-- fix: Run `agent-history sync --full`. If the rows remain, report a bug.

with by_turn as materialized (
  select
    thread_id, turn_id, count(*) as response_count,
    sum(input_tokens) as input_tokens,
    sum(cached_input_tokens) as cached_input_tokens,
    sum(cache_write_input_tokens) as cache_write_input_tokens,
    sum(output_tokens) as output_tokens,
    sum(reasoning_output_tokens) as reasoning_output_tokens,
    sum(usd) as usd
  from responses where in_scope(thread_id) and origin <> 'copied-context' group by thread_id, turn_id
),
by_thread as materialized (
  select
    thread_id,
    sum(response_count) as response_count,
    sum(input_tokens) as input_tokens,
    sum(cached_input_tokens) as cached_input_tokens,
    sum(cache_write_input_tokens) as cache_write_input_tokens,
    sum(output_tokens) as output_tokens,
    sum(reasoning_output_tokens) as reasoning_output_tokens,
    sum(usd) as usd
  from by_turn group by thread_id
),
quarters as (
  select
    thread_id,
    sum(response_count) as response_count,
    sum(input_tokens) as input_tokens,
    sum(cached_input_tokens) as cached_input_tokens,
    sum(cache_write_input_tokens) as cache_write_input_tokens,
    sum(output_tokens) as output_tokens,
    sum(reasoning_output_tokens) as reasoning_output_tokens,
    sum(usd) as usd
  from usage_totals where in_scope(thread_id) group by thread_id
),
worked as (
  select
    thread_id,
    count(*) filter (
      where kind = 'prompt' and coalesce(form, '') not in ('refusal', 'approval', 'answer', 'shell', 'command')
    ) as prompts,
    count(*) filter (where kind = 'tool_call') as tool_calls,
    count(*) filter (where status in ('failed', 'denied', 'aborted')) as tool_errors
  from items where in_scope(thread_id) and origin <> 'copied-context' and enclosing_item_id is null group by thread_id
),
by_session as (
  select
    lineage_id, count(*) as thread_count,
    sum(turn_count) as turn_count,
    sum(prompts) as prompts,
    sum(tool_calls) as tool_calls,
    sum(tool_errors) as tool_errors,
    sum(response_count) as response_count,
    sum(input_tokens) as input_tokens,
    sum(cached_input_tokens) as cached_input_tokens,
    sum(cache_write_input_tokens) as cache_write_input_tokens,
    sum(output_tokens) as output_tokens,
    sum(reasoning_output_tokens) as reasoning_output_tokens,
    sum(usd) as usd
  from threads where lineage_id in (select lineage_id from threads where in_scope(thread_id)) group by lineage_id
)
select 'turns' as table_name, turns.thread_id, turns.turn_id, 'responses' as differs_from
from turns left join by_turn as facts on facts.turn_id = turns.turn_id and facts.thread_id = turns.thread_id
where in_scope(turns.thread_id) and (
  coalesce(turns.response_count, 0) <> coalesce(facts.response_count, 0)
  or coalesce(turns.input_tokens, 0) <> coalesce(facts.input_tokens, 0)
  or coalesce(turns.cached_input_tokens, 0) <> coalesce(facts.cached_input_tokens, 0)
  or coalesce(turns.output_tokens, 0) <> coalesce(facts.output_tokens, 0)
  or abs(coalesce(turns.usd, 0) - coalesce(facts.usd, 0)) > 0.000001 + coalesce(facts.usd, 0) * 0.000000000001
)
union all
select 'threads', threads.thread_id, null, 'responses'
from threads left join by_thread as facts on facts.thread_id = threads.thread_id
where in_scope(threads.thread_id) and (
  coalesce(threads.response_count, 0) <> coalesce(facts.response_count, 0)
  or coalesce(threads.input_tokens, 0) <> coalesce(facts.input_tokens, 0)
  or coalesce(threads.cached_input_tokens, 0) <> coalesce(facts.cached_input_tokens, 0)
  or coalesce(threads.cache_write_input_tokens, 0) <> coalesce(facts.cache_write_input_tokens, 0)
  or coalesce(threads.output_tokens, 0) <> coalesce(facts.output_tokens, 0)
  or coalesce(threads.reasoning_output_tokens, 0) <> coalesce(facts.reasoning_output_tokens, 0)
  or abs(coalesce(threads.usd, 0) - coalesce(facts.usd, 0)) > 0.000001 + coalesce(facts.usd, 0) * 0.000000000001
)
union all
select 'usage_totals', threads.thread_id, null, 'responses'
from threads
left join quarters on quarters.thread_id = threads.thread_id
left join by_thread as facts on facts.thread_id = threads.thread_id
where in_scope(threads.thread_id) and (
  coalesce(quarters.response_count, 0) <> coalesce(facts.response_count, 0)
  or coalesce(quarters.input_tokens, 0) <> coalesce(facts.input_tokens, 0)
  or coalesce(quarters.cached_input_tokens, 0) <> coalesce(facts.cached_input_tokens, 0)
  or coalesce(quarters.cache_write_input_tokens, 0) <> coalesce(facts.cache_write_input_tokens, 0)
  or coalesce(quarters.output_tokens, 0) <> coalesce(facts.output_tokens, 0)
  or coalesce(quarters.reasoning_output_tokens, 0) <> coalesce(facts.reasoning_output_tokens, 0)
  or abs(coalesce(quarters.usd, 0) - coalesce(facts.usd, 0)) > 0.000001 + coalesce(facts.usd, 0) * 0.000000000001
)
union all
select 'threads', threads.thread_id, null, 'turns or items'
from threads left join worked on worked.thread_id = threads.thread_id
where in_scope(threads.thread_id) and (
  threads.turn_count <> (
    select count(*) from turns where turns.thread_id = threads.thread_id and turns.origin <> 'copied-context'
  )
  or threads.prompts <> coalesce(worked.prompts, 0)
  or threads.tool_calls <> coalesce(worked.tool_calls, 0)
  or threads.tool_errors <> coalesce(worked.tool_errors, 0)
)
union all
select 'sessions', facts.lineage_id, null, 'threads'
from by_session as facts left join session_totals as totals on totals.lineage_id = facts.lineage_id
where coalesce(totals.thread_count, 0) <> coalesce(facts.thread_count, 0)
  or coalesce(totals.turn_count, 0) <> coalesce(facts.turn_count, 0)
  or coalesce(totals.prompts, 0) <> coalesce(facts.prompts, 0)
  or coalesce(totals.tool_calls, 0) <> coalesce(facts.tool_calls, 0)
  or coalesce(totals.tool_errors, 0) <> coalesce(facts.tool_errors, 0)
  or coalesce(totals.response_count, 0) <> coalesce(facts.response_count, 0)
  or coalesce(totals.input_tokens, 0) <> coalesce(facts.input_tokens, 0)
  or coalesce(totals.cached_input_tokens, 0) <> coalesce(facts.cached_input_tokens, 0)
  or coalesce(totals.cache_write_input_tokens, 0) <> coalesce(facts.cache_write_input_tokens, 0)
  or coalesce(totals.output_tokens, 0) <> coalesce(facts.output_tokens, 0)
  or coalesce(totals.reasoning_output_tokens, 0) <> coalesce(facts.reasoning_output_tokens, 0)
  or abs(coalesce(totals.usd, 0) - coalesce(facts.usd, 0)) > 0.000001 + coalesce(facts.usd, 0) * 0.000000000001
union all
select 'sessions', lineage_id, null, 'threads'
from session_totals
where in_scope(lineage_id) and not exists (select 1 from threads where threads.lineage_id = session_totals.lineage_id)
order by 1, 2, 3, 4
