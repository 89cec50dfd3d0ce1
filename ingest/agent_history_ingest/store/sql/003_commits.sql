create table commits (
  sha text primary key,
  subject text,
  project text,
  authored_at text,
  committed_at text,
  state text,
  pull_request integer,
  files_changed integer,
  lines_added integer,
  lines_deleted integer,
  git_folder text
);

create table commit_links (
  sha text not null references commits (sha),
  thread_id text not null references threads (thread_id),
  turn_id text not null references turns (turn_id),
  rank integer not null,
  evidence text not null,
  lines_matched integer not null,
  lines_added integer not null,
  strength real not null,
  ts text,
  primary key (sha, turn_id)
);
create index commit_links_thread on commit_links (thread_id);
create index commit_links_turn on commit_links (turn_id);

create table checkouts (
  folder text primary key,
  git_folder text not null,
  stamp text,
  last_item integer not null default 0
);

create view turn_commits as
with placed_links as (
  select
    sha, turn_id, ts, max(lines_matched) over (partition by turn_id) as most_lines,
    min(case state when 'main' then '0' when 'branch' then '1' else '2' end) over (partition by turn_id) as distance
  from commit_links
  join commits using (sha)
),
-- A squash keeps the lines of some turns only. The others, such as the one that ran `git commit`, follow those.
heirs as (
  select turn_id, ts, distance, most_lines, min(distance || turn_id) over (partition by sha) as heir from placed_links
),
linked_turns as (
  select turn_id, max(ts) as ts, coalesce(substr(min(
    case when heir < distance and (distance = '2' or most_lines = 0) then heir end
  ), 2), turn_id) as linked_id
  from heirs
  group by 1
),
timed_turns as (
  select
    lineage_id, turns.thread_id, turns.turn_id, linked_id,
    coalesce(linked_turns.ts, turns.started_at) as moment
  from threads
  join turns on turns.thread_id = threads.thread_id
  left join linked_turns on linked_turns.turn_id = turns.turn_id
  where lineage_id in (select lineage_id from commit_links join threads using (thread_id))
),
stretches as (
  select *, count(linked_id) over (
    partition by lineage_id order by moment desc nulls first, linked_id nulls last rows unbounded preceding
  ) as stretch
  from timed_turns
),
led_turns as (
  select thread_id, turn_id, max(linked_id) over (partition by lineage_id, stretch) as led_to from stretches
)
select
  led_turns.turn_id, led_turns.thread_id, commits.sha, state,
  cast((lines_matched + 1.0) / sum(lines_matched + 1) over (partition by led_turns.turn_id, state) as double) as share,
  cast(
    state = 'main' or (state = 'branch' and max(state) over (partition by led_turns.turn_id) <> 'main') as integer
  ) as is_counted
from led_turns
join commit_links on commit_links.turn_id = led_to
join commits on commits.sha = commit_links.sha;
