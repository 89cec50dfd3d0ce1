-- title: Command outcomes
-- group: Tools
-- about: Shell commands by how they ended, as a share of their agent's commands. `zero_duration` counts those that
--   the agent itself says took no time, and is unknown where it reports no durations.
-- chart: bar x=commands:quantitative y=status:nominal color=runtime
-- columns: runtime text, status text, exit_code integer, commands integer, runtime_share number,
--   with_reported_duration integer, zero_duration integer

with outcomes as (
  select
    chosen.runtime, status, exit_code,
    sum(commands) as commands,
    sum(with_reported_duration) as with_reported_duration,
    sum(zero_duration) as zero_duration
  from summed_commands() as ran
  join chosen using (thread_id)
  group by 1, 2, 3
)
select
  runtime, status, exit_code, commands,
  1.0 * commands / sum(commands) over (partition by runtime) as runtime_share,
  with_reported_duration,
  case when with_reported_duration > 0 then zero_duration end as zero_duration
from outcomes
order by commands desc, runtime, status, exit_code
