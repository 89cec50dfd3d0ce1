-- title: Token counters that went down
-- kind: info
-- about: Moments when an agent's running total of input fell, as it does when the context window is exceeded.
-- fix: Nothing: usage is added up by response. The agent's own total for the thread will differ.

select thread_id, turn_id, ts as decreased_at, tokens_before as before_tokens, tokens_after as after_tokens
from events
where in_scope(thread_id) and kind = 'counter_decrease' and origin <> 'copied-context'
order by ts desc, event_id
