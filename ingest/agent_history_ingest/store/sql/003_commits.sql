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

create table checkouts (
  folder text primary key,
  git_folder text not null,
  stamp text,
  last_item integer not null default 0
);

create view turn_commits as
with link_shares as (
  select
    turn_id, sha, state,
    (lines_matched + 1.0) / sum(lines_matched + 1) over (partition by turn_id, state) as share,
    state = 'main' or (state = 'branch' and max(state) over (partition by turn_id) <> 'main') as is_counted
  from commit_links join commits using (sha)
),
linked_turns as (
  select turn_id, max(ts) as ts, row_number() over (order by max(ts), turn_id) as place
  from commit_links group by turn_id
),
led_turns as (
  select
    turns.turn_id, turns.thread_id,
    min(place) over (
      partition by lineage_id order by coalesce(ts, turns.started_at) desc, place desc nulls last
      rows unbounded preceding
    ) as place
  from threads
  join turns on turns.thread_id = threads.thread_id
  left join linked_turns on linked_turns.turn_id = turns.turn_id
  where lineage_id in (select lineage_id from commit_links join threads using (thread_id))
    and coalesce(ts, turns.started_at) is not null
)
select led_turns.turn_id, led_turns.thread_id, sha, state, share, is_counted
from led_turns
join linked_turns on linked_turns.place = led_turns.place
join link_shares on link_shares.turn_id = linked_turns.turn_id;
