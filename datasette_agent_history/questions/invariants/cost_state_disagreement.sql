-- title: Threads whose cost differs from the agent's own
-- kind: info
-- about: Threads whose last running bill is over 2% from the list price of the same work, sub-agents and the
--   history inherited from ancestors included.
-- fix: A higher bill usually holds requests that leave no usage in the transcript, such as titles and recaps.
--   Otherwise compare the `prices` table with your rates.

with recursive snapshots as (
  select
    thread_id, ts, since, usd,
    row_number() over (partition by thread_id order by ts desc, usd desc, event_id) as age
  from events
  where in_scope(thread_id) and kind = 'cost_snapshot' and origin <> 'copied-context'
),
-- The bill carries over a fork, so it holds what each ancestor spent until its successor began.
chain (thread_id, member_id, until_at) as (
  select threads.thread_id, threads.thread_id, case when snapshots.ts < threads.updated_at then snapshots.ts end
  from snapshots join threads on threads.thread_id = snapshots.thread_id
  where age = 1
  union
  select chain.thread_id, threads.parent_thread_id, threads.started_at
  from chain join threads on threads.thread_id = chain.member_id
  where threads.relation in ('fork', 'continued')
),
members (thread_id, member_id, until_at) as (
  select thread_id, member_id, until_at from chain
  union
  select members.thread_id, threads.thread_id, members.until_at
  from members join threads on threads.parent_thread_id = members.member_id
  where threads.relation = 'subagent'
),
compared as (
  select
    snapshots.thread_id,
    snapshots.usd as reported_usd,
    sum(used.usd) as usd,
    1.0 * count(*) filter (where used.usd is null) / count(*) as unpriced_share
  from members
  join snapshots on snapshots.thread_id = members.thread_id and age = 1
  cross join responses as used
  where used.thread_id = members.member_id and used.origin <> 'copied-context'
    and coalesce(used.ts >= snapshots.since, true) and coalesce(used.ts <= members.until_at, true)
  group by 1, 2
)
select
  thread_id,
  round(reported_usd, 8) as reported_usd,
  round(usd, 8) as usd,
  1.0 * (usd - reported_usd) / nullif(reported_usd, 0) as difference_share,
  unpriced_share,
  pricing_version() as pricing_version
from compared
where abs(compared.usd - compared.reported_usd) > 0.02 * compared.reported_usd
order by abs(compared.usd - compared.reported_usd) desc, thread_id
