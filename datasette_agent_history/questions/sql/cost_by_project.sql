-- title: Cost by project
-- group: Spend
-- about: List-price dollars for each local month, project and model. A command counts under the model of its turn and
--   the month in which that turn started; a thread that spans months or models counts in each.
-- param: split (none|branch, default none) Also split each project by git branch.
-- param: models (each|together, default each) A row for each model, or one for all of them.
-- chart: bar x=usd:quantitative y=project:nominal color=model
-- columns: month text, project text, branch text, model text, source_group text, usd number, threads integer,
--   input_tokens integer, output_tokens integer, failed_command_share number, unpriced_share number,
--   pricing_version text, missing_usd number

with branches as materialized (
  select thread_id, case when found = 1 then least_branch else git_branch end as git_branch, found > 1 as has_several
  from chosen
  left join (
    select thread_id, min(git_branch) as least_branch, count(distinct coalesce(git_branch, '')) as found
    from usage_totals where :split = 'branch' or not is_any_usage()
    group by 1
  ) as spent using (thread_id)
),
-- Sums know neither a command's branch nor what a turn ran after the period.
unsummed as materialized (
  select turn_id from turns
  where in_period(started_at) and (
    not in_period(ended_at) or thread_id in (select thread_id from branches where has_several)
  )
),
commands as (
  select
    turn_id, git_branch, sum(commands) as commands, coalesce(sum(commands) filter (where status = 'failed'), 0) as failed
  from summed_commands() as ran
  left join branches using (thread_id)
  where turn_id not in (select turn_id from unsummed)
  group by 1, 2
  union all
  select
    items.turn_id,
    case when has_several and responses.response_id is not null then responses.git_branch else branches.git_branch end,
    count(*),
    count(*) filter (where status = 'failed')
  from items
  left join branches on branches.thread_id = items.thread_id
  left join responses on responses.thread_id = items.thread_id and responses.response_id = items.response_id
  where command is not null and items.origin <> 'copied-context' and items.turn_id in (select turn_id from unsummed)
  group by 1, 2
),
facts as (
  select
    thread_id, ts, model, response_count, unpriced_responses, input_tokens, output_tokens, usd, missing_usd, git_branch,
    0 as commands, 0 as failed
  from usage_totals
  union all
  select
    turns.thread_id, turns.started_at, turns.model, 0, 0, null, null, null, null, commands.git_branch,
    commands.commands, commands.failed
  from commands
  join turns on turns.turn_id = commands.turn_id
)
select
  local_month(used.ts) as month,
  chosen.project,
  case when :split = 'branch' then coalesce(used.git_branch, chosen.git_branch) end as branch,
  case when :models = 'each' then used.model end as model,
  source_group() as source_group,
  round(sum(used.usd), 8) as usd,
  count(distinct used.thread_id) as threads,
  sum(used.input_tokens) as input_tokens,
  sum(used.output_tokens) as output_tokens,
  1.0 * sum(used.failed) / nullif(sum(used.commands), 0) as failed_command_share,
  1.0 * sum(used.unpriced_responses) / nullif(sum(used.response_count), 0) as unpriced_share,
  pricing_version() as pricing_version,
  round(sum(used.missing_usd), 8) as missing_usd
from facts as used
join chosen using (thread_id)
where in_period(used.ts) and is_chosen(used)
group by 1, 2, 3, 4, 5
order by 1 desc nulls last, 6 desc nulls last, 2, 3, 4, 5
