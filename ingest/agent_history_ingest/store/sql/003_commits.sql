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
with timed_turns as (
  select
    lineage_id, turns.thread_id, turns.turn_id, max(commit_links.turn_id) as linked_id,
    coalesce(max(commit_links.ts), max(turns.started_at)) as moment
  from threads
  join turns on turns.thread_id = threads.thread_id
  left join commit_links on commit_links.turn_id = turns.turn_id
  where lineage_id in (select lineage_id from commit_links join threads using (thread_id))
  group by 1, 2, 3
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
