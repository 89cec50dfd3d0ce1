-- title: Cost by pull request
-- group: Spend
-- about: The dollars of `cost_by_commit`, summed for each pull request. A commit belongs to the one that merged it or,
--   until then, to the next one that its session opened. The rest is shown as in no pull request, or not committed.
-- chart: bar x=usd:quantitative y=subject:nominal color=project
-- columns: project text, pull_request integer, subject text, usd number, commits integer, sessions integer,
--   last_commit_at text, unpriced_share number, pricing_version text

with spent as (
  select thread_id, turn_id, sum(usd) as usd, count(*) as responses, count(*) - count(usd) as unpriced
  from usage_events as used
  where in_period(ts) and is_chosen(used)
  group by 1, 2
),
opened as (
  select sha, number, row_number() over (partition by sha order by refs.ts, number) as place
  from commit_links
  join threads using (thread_id)
  join (
    select lineage_id, number, ts from git_refs join threads using (thread_id) where kind = 'pull_request'
  ) as refs on refs.lineage_id = threads.lineage_id and refs.ts >= commit_links.ts
  where rank = 1
),
counted as materialized (
  select
    turn_id, commits.sha, share, project, authored_at, coalesce(pull_request, number) as pull_request,
    first_value(subject) over (
      partition by project, coalesce(pull_request, number) order by authored_at, commits.sha
    ) as subject
  from turn_commits
  join commits on commits.sha = turn_commits.sha
  left join opened on opened.sha = commits.sha and place = 1 and commits.state = 'branch'
  where is_counted
),
paid as (
  select
    coalesce(counted.project, chosen.project) as project,
    pull_request,
    sha is not null as is_committed,
    min(subject) as first_subject,
    sum(spent.usd * coalesce(share, 1)) as usd,
    count(distinct sha) as commit_count,
    count(distinct lineage_id) as sessions,
    max(authored_at) as last_commit_at,
    1.0 * sum(unpriced) / sum(responses) as unpriced_share
  from spent
  join chosen using (thread_id)
  left join counted using (turn_id)
  group by 1, 2, 3
)
select
  project,
  pull_request,
  case
    when pull_request is not null then first_subject when is_committed then 'In no pull request' else 'Not committed'
  end as subject,
  round(usd, 8) as usd,
  commit_count as commits,
  sessions, last_commit_at, unpriced_share,
  pricing_version() as pricing_version
from paid
order by pull_request is not null, last_commit_at desc nulls first, 4 desc nulls last, 1, 2
