-- title: Turns whose usage records and counter differ
-- kind: info
-- about: Turns whose recorded input is not what the agent's running counter grew by. Those next to a reset or a
--   rewind, and the first of a fork, have no known starting count and are left out.
-- fix: Nothing, if the server compacted the context in that turn: the counter leaves that out. Totals follow the
--   records.

with sampled as (
  select turn_id, max(total_input_tokens) as total from token_counts where in_scope(thread_id) group by turn_id
),
counted as (
  select
    turns.thread_id, turns.turn_id, turns.origin, turns.input_tokens,
    sampled.total - case
      when turns.seq = 1 and threads.parent_thread_id is null then 0
      when lag(turns.undone) over in_order = 0 then lag(sampled.total) over in_order
    end as counter_input_tokens,
    lag(turns.turn_id) over in_order as previous_turn_id
  from turns
  join threads on threads.thread_id = turns.thread_id
  left join sampled on sampled.turn_id = turns.turn_id
  where turns.thread_id in (select thread_id from usage_totals where in_scope(thread_id) and basis = 'record')
    and exists (select 1 from token_counts where token_counts.thread_id = turns.thread_id)
  window in_order as (partition by turns.thread_id order by turns.seq)
)
select
  thread_id, turn_id, input_tokens as recorded_input_tokens, counter_input_tokens,
  (
    select count(*) from events
    where events.thread_id = counted.thread_id and events.turn_id = counted.turn_id and kind = 'compaction'
  ) as compactions
from counted
where origin <> 'copied-context' and input_tokens <> counter_input_tokens
  and not exists (
    select 1 from events
    where events.thread_id = counted.thread_id and kind = 'counter_decrease'
      and events.turn_id in (counted.turn_id, counted.previous_turn_id)
  )
order by thread_id, turn_id
