-- The totals of the threads in temp.chosen and of their turns, from their own rows only.

create temp table if not exists turn_usage (
  thread_id, turn_id, response_count, unpriced_responses, input_tokens, cached_input_tokens, output_tokens,
  peak_input_tokens, usd, missing_output_tokens, missing_usd, primary key (turn_id)
);
create temp table if not exists turn_work (
  thread_id, turn_id, prompts, tool_calls, tool_errors, tool_ms, first_at, unique (thread_id, turn_id)
);
delete from turn_usage;
delete from turn_work;

insert into turn_usage
select
  thread_id, turn_id, count(*), count(*) - count(usd), sum(input_tokens), sum(cached_input_tokens),
  sum(output_tokens), max(input_tokens), round(sum(usd), 10), sum(missing_output_tokens), round(sum(missing_usd), 10)
from usage_events where thread_id in chosen and turn_id is not null group by turn_id;

insert into turn_work
select
  thread_id, turn_id,
  count(*) filter (
    where kind = 'prompt' and coalesce(form, '') not in ('refusal', 'approval', 'answer', 'shell', 'command')
  ),
  count(*) filter (where kind = 'tool_call' and enclosing_item_id is null),
  count(*) filter (where status in ('failed', 'denied', 'aborted') and enclosing_item_id is null),
  sum(duration_ms) filter (where enclosing_item_id is null),
  min(ts)
from main.items where thread_id in chosen and origin <> 'copied-context' group by thread_id, turn_id;

update main.turns set
  (seq, undone, prompts, tool_calls, tool_errors, tool_ms, response_count, unpriced_responses, input_tokens,
    cached_input_tokens, output_tokens, peak_input_tokens, usd, missing_output_tokens, missing_usd)
  = (totals.seq, totals.undone, totals.prompts, totals.tool_calls, totals.tool_errors, totals.tool_ms,
    totals.response_count, totals.unpriced_responses, totals.input_tokens, totals.cached_input_tokens,
    totals.output_tokens, totals.peak_input_tokens, totals.usd, totals.missing_output_tokens, totals.missing_usd)
from (
  select
    turns.turn_id,
    row_number() over (partition by turns.thread_id order by started_at, position, turns.turn_id) as seq,
    turns.turn_id in (
      select undone.turn_id from main.events cross join main.turns as undone using (thread_id)
      where events.thread_id in chosen and events.kind = 'undo'
        and undone.position between from_position and coalesce(to_position, undone.position)
        and coalesce(undone.started_at <= events.ts, true)
    ) as undone,
    coalesce(work.prompts, 0) as prompts,
    coalesce(work.tool_calls, 0) as tool_calls,
    coalesce(work.tool_errors, 0) as tool_errors,
    work.tool_ms,
    coalesce(used.response_count, 0) as response_count,
    coalesce(used.unpriced_responses, 0) as unpriced_responses,
    used.input_tokens, used.cached_input_tokens, used.output_tokens, used.peak_input_tokens, used.usd,
    used.missing_output_tokens, used.missing_usd
  from main.turns
  left join turn_usage as used on used.turn_id = turns.turn_id
  left join turn_work as work on work.thread_id = turns.thread_id and work.turn_id = turns.turn_id
  where turns.thread_id in chosen
) as totals
where totals.turn_id = turns.turn_id;

-- Every time zone is a whole number of quarter hours from UTC, so a local day is a whole number of these rows.
delete from usage_totals where thread_id in chosen;
insert into usage_totals
select
  thread_id, substr(ts, 1, 14) || printf('%02d', substr(ts, 15, 2) / 15 * 15) || ':00.000Z' as quarter,
  model, basis, reasoning_effort, count(*), count(*) - count(usd), sum(input_tokens), sum(cached_input_tokens),
  sum(cache_write_input_tokens), sum(cache_write_1h_input_tokens), sum(output_tokens),
  sum(reasoning_output_tokens), round(sum(usd), 10), git_branch, sum(missing_output_tokens), round(sum(missing_usd), 10)
from usage_events where thread_id in chosen
group by thread_id, quarter, model, basis, reasoning_effort, git_branch;

update threads set
  (response_count, unpriced_responses, input_tokens, cached_input_tokens, cache_write_input_tokens,
    cache_write_1h_input_tokens, output_tokens, reasoning_output_tokens, usd, missing_output_tokens, missing_usd) = (
    select
      coalesce(sum(response_count), 0), coalesce(sum(unpriced_responses), 0), sum(input_tokens),
      sum(cached_input_tokens), sum(cache_write_input_tokens), sum(cache_write_1h_input_tokens),
      sum(output_tokens), sum(reasoning_output_tokens), round(sum(usd), 10),
      sum(missing_output_tokens), round(sum(missing_usd), 10)
    from usage_totals where thread_id = threads.thread_id
  ),
  (prompts, tool_calls, tool_errors) = (
    select coalesce(sum(prompts), 0), coalesce(sum(tool_calls), 0), coalesce(sum(tool_errors), 0)
    from turn_work where thread_id = threads.thread_id
  ),
  (turn_count, active_ms) = (
    select count(*), sum(active_ms) from main.turns
    where thread_id = threads.thread_id and origin <> 'copied-context'
  ),
  model = coalesce(
    (
      select model from usage_totals where thread_id = threads.thread_id and model is not null
      group by model order by sum(response_count) desc, model limit 1
    ),
    (select model from main.turns where thread_id = threads.thread_id and model is not null order by seq desc)
  ),
  started_at = coalesce(
    (select min(started_at) from main.turns where thread_id = threads.thread_id and origin <> 'copied-context'),
    (select min(first_at) from turn_work where thread_id = threads.thread_id),
    (select min(ts) from usage_events where thread_id = threads.thread_id),
    (select max(coalesce(last_at, opened_at)) from main.sightings where thread_id = threads.thread_id and holds)
  )
where thread_id in chosen;

update threads set updated_at = (
  select max(moment) from (
    select last_at as moment from main.sightings where thread_id = threads.thread_id and holds
    union all select ended_at from main.turns where thread_id = threads.thread_id
    union all select threads.started_at
  )
)
where thread_id in chosen;

update threads set
  in_window = coalesce(updated_at >= (select window_cutoff from provenance where source_id = threads.source_id), 1)
where thread_id in chosen;
