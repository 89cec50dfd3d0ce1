-- title: Agents' share of added lines
-- group: Tools
-- about: For each local week and model, the share of the lines added by that week's commits that an agent's edits
--   wrote. The others were written by people, by programs such as generators, or in sessions that are not here.
-- param: branches (default|all, default default) Count the default branch, or all. On all, a squash counts again.
-- chart: bar x=week:temporal y=agent_share:quantitative color=model
-- columns: week text, model text, agent_share number, agent_lines integer, lines_added integer, commits integer

with made as (
  select sha, local_week(authored_at) as week, lines_added
  from commits
  where (state = 'main' or (state = 'branch' and :branches = 'all')) and in_period(authored_at)
    and project in (select project from chosen)
),
weeks as (
  select week, sum(lines_added) as lines_added, count(*) as commit_count from made group by 1
),
written as (
  select week, model, sum(commit_links.lines_added) as agent_lines
  from made
  join commit_links using (sha)
  join (select turn_id, turns.model, git_branch from turns join chosen using (thread_id)) as used using (turn_id)
  where commit_links.lines_added > 0 and is_chosen(used)
  group by 1, 2
)
select
  week, model,
  1.0 * coalesce(agent_lines, 0) / nullif(lines_added, 0) as agent_share,
  coalesce(agent_lines, 0) as agent_lines,
  lines_added,
  commit_count as commits
from weeks
left join written using (week)
order by week desc, 4 desc, model
