-- title: Responses billed twice
-- kind: zero
-- about: API responses that more than one thread counts as its own, which inflates tokens and dollars.
-- fix: Run `agent-history sync --full`. If the rows remain, report a bug.

select response_id, count(*) as threads, min(thread_id) as first_thread_id, max(thread_id) as last_thread_id
from responses
-- No index leads with response_id, so a check of some threads looks for the other copy in their lineages.
where origin <> 'copied-context' and thread_id in (
  select thread_id from threads where lineage_id in (select lineage_id from threads where in_scope(thread_id))
)
group by response_id
having count(*) > 1
order by response_id
