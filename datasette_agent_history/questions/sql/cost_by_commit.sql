-- title: Cost by commit
-- group: Spend
-- about: List-price dollars for each commit, latest first. A turn is shared among its commits by their lines, and
--   takes with it the turns that led up to it. No dollar is counted twice, and the rest is shown as not committed.
--   That includes the work in repositories that `agent-history link` has not read.
-- chart: bar x=usd:quantitative y=subject:nominal color=project
-- columns: sha text, subject text, project text, usd number, sessions integer, lines_added integer,
--   lines_deleted integer, state text, authored_at text, unpriced_share number, pricing_version text

with paid as (
  select
    sha,
    case when sha is null then project end as project,
    sum(shared.usd) as usd,
    count(distinct lineage_id) as sessions,
    1 - 1.0 * sum(priced) / sum(responses) as unpriced_share
  from commit_shares() as shared
  cross join threads using (thread_id)
  group by 1, 2
)
select
  paid.sha,
  case
    when paid.sha is not null then subject when exists (select 1 from commits) then 'Not committed'
    else 'Not committed, or not linked yet: run agent-history link'
  end as subject,
  coalesce(commits.project, paid.project) as project,
  round(usd, 8) as usd,
  sessions, lines_added, lines_deleted, state, authored_at, unpriced_share,
  pricing_version() as pricing_version
from paid
left join commits on commits.sha = paid.sha
order by authored_at desc nulls first, 4 desc nulls last, 1, 3
