-- title: Threads with usage that has no model or turn
-- kind: info
-- about: Responses without a model cannot be priced. Those without a turn count for their thread, but in no answer
--   about turns.
-- fix: If the start of the file is damaged, put back a sound copy and sync.

select
  thread_id,
  count(*) filter (where model is null) as without_model,
  count(*) filter (where turn_id is null) as without_turn,
  sum(input_tokens) as input_tokens,
  sum(output_tokens) as output_tokens
from responses
where in_scope(thread_id) and origin <> 'copied-context'
  -- A side request may be made between turns.
  and (model is null or (turn_id is null and basis <> 'side_request'))
group by thread_id
order by thread_id
