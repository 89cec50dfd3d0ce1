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
