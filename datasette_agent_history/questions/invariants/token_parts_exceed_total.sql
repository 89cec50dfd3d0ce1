-- title: Responses whose token counts do not add up
-- kind: zero
-- about: Responses with more cache or reasoning tokens than the total that should include them, or a negative
--   count. Their price is unreliable.
-- fix: Upgrade agent-history and run `agent-history sync --full`. If the rows remain, report them with the model
--   and its provider.

select
  thread_id, response_id, model, input_tokens, cached_input_tokens, cache_write_input_tokens,
  cache_write_1h_input_tokens, output_tokens, reasoning_output_tokens
from responses
where in_scope(thread_id) and origin <> 'copied-context' and (
  coalesce(cached_input_tokens, 0) + coalesce(cache_write_input_tokens, 0) > input_tokens
  or cache_write_1h_input_tokens > cache_write_input_tokens
  or coalesce(reasoning_output_tokens, 0) > output_tokens
  or cached_input_tokens < 0 or cache_write_input_tokens < 0 or reasoning_output_tokens < 0
)
order by thread_id, response_id
