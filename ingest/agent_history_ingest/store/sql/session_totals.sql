-- The totals of the lineages whose ids are in temp.chosen.

update threads set role = 'subagent' where lineage_id in chosen and relation = 'subagent' and role = 'main';

delete from session_totals where lineage_id in chosen;

-- A sub-agent works while its parent waits, so its active time is already in the parent's.
insert into session_totals
select
  root.thread_id, root.title, root.runtime, root.project, root.git_branch,
  coalesce(root.model, max(member.model)), min(member.started_at), max(member.updated_at),
  round(sum(member.usd), 10), sum(member.prompts), sum(member.tool_calls), sum(member.tool_errors), count(*),
  count(*) filter (where member.relation = 'subagent'), max(member.lineage_depth), sum(member.turn_count),
  sum(member.response_count), sum(member.unpriced_responses), sum(member.input_tokens),
  sum(member.cached_input_tokens), sum(member.cache_write_input_tokens), sum(member.cache_write_1h_input_tokens),
  sum(member.output_tokens), sum(member.reasoning_output_tokens),
  sum(member.active_ms) filter (where member.relation is not 'subagent' or member.lineage_depth = 0),
  min(member.source_gone), root.source_id, sum(member.missing_output_tokens), round(sum(member.missing_usd), 10)
from threads as member
join threads as root on root.thread_id = member.lineage_id
where member.lineage_id in chosen
group by member.lineage_id;
