-- title: Compactions
-- group: Cache and context
-- about: Each thread that was compacted: how often, and its mean context before and after. Codex does not say whether a
--   compaction was automatic.
-- param: limit (integer, default 50) How many threads.
-- chart: circle x=compactions:quantitative y=title:nominal color=runtime
-- columns: thread_id text, title text, compactions integer, automatic integer, before_tokens number,
--   after_tokens number, kept_share number, thread_turns integer, runtime text, last_at text

select
  chosen.thread_id,
  chosen.title,
  count(*) as compactions,
  case when count(events.cause) > 0 then count(*) filter (where events.cause = 'auto') end as automatic,
  avg(events.tokens_before) as before_tokens,
  avg(events.tokens_after) as after_tokens,
  1.0 * sum(events.tokens_after) filter (where events.tokens_before is not null)
    / nullif(sum(events.tokens_before) filter (where events.tokens_after is not null), 0) as kept_share,
  chosen.turn_count as thread_turns,
  chosen.runtime,
  max(events.ts) as last_at
from events
join chosen using (thread_id)
where events.kind = 'compaction' and events.origin <> 'copied-context' and in_period(events.ts)
group by chosen.thread_id, chosen.title, chosen.turn_count, chosen.runtime
order by 3 desc, 10 desc, 1
limit :limit
