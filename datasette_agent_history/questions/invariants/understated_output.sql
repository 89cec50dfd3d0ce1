-- title: Output that was counted too low
-- kind: info
-- about: Responses whose recorded output is far too small for what they wrote, by thread. Some releases of Claude Code
--   never wrote the final count. Totals keep the recorded figure; the `missing` columns are an estimate.
-- fix: Read these threads' output and dollars as a lower bound.

select
  thread_id, max(threads.runtime_version) as runtime_version, count(*) as responses,
  sum(used.output_tokens) as output_tokens, sum(used.missing_output_tokens) as missing_output_tokens,
  round(sum(used.missing_usd), 8) as missing_usd
from threads join usage_events as used using (thread_id)
where in_scope(thread_id) and threads.missing_output_tokens > 0 and used.missing_output_tokens > 0
group by thread_id
order by 5 desc, 1
