-- title: Cost by pull request
-- group: Spend
-- about: The dollars of each commit, summed for each pull request. A commit belongs to the one that merged it or,
--   until then, to the next one that its session opened. The rest is shown as in no pull request, or not committed.
-- chart: bar x=usd:quantitative y=subject:nominal color=project
-- columns: project text, pull_request integer, subject text, usd number, commits integer, sessions integer,
--   last_commit_at text, unpriced_share number, pricing_version text

with placed as (
  select
    shared.*, lineage_id, subject, authored_at, coalesce(commits.project, threads.project) as project,
    coalesce(pull_request, case when state = 'branch' then (
      select number from commit_links
      join threads as maker on maker.thread_id = commit_links.thread_id
      join threads as opener on opener.lineage_id = maker.lineage_id
      join git_refs on git_refs.thread_id = opener.thread_id
      where commit_links.sha = shared.sha and rank = 1 and kind = 'pull_request' and git_refs.ts >= commit_links.ts
      order by git_refs.ts, number limit 1
    ) end) as pull_request
  from commit_shares() as shared
  cross join threads using (thread_id)
  left join commits on commits.sha = shared.sha
),
paid as (
  select
    project, pull_request, sha is not null as is_committed, min(first_subject) as first_subject, sum(usd) as usd,
    count(distinct sha) as commit_count, count(distinct lineage_id) as sessions, max(authored_at) as last_commit_at,
    1 - 1.0 * sum(priced) / sum(responses) as unpriced_share
  from (
    select *, first_value(subject) over (partition by project, pull_request order by authored_at, sha) as first_subject
    from placed
  )
  group by 1, 2, 3
)
select
  project,
  pull_request,
  case
    when pull_request is not null then first_subject when is_committed then 'In no pull request'
    when exists (select 1 from commits) then 'Not committed'
    else 'Not committed, or not linked yet: run agent-history link'
  end as subject,
  round(usd, 8) as usd,
  commit_count as commits,
  sessions, last_commit_at, unpriced_share,
  pricing_version() as pricing_version
from paid
order by pull_request is not null, last_commit_at desc nulls first, 4 desc nulls last, 1, 2
