-- Sets `origin` on the rows of the threads in temp.sharing. Items go to temp.changing instead, since the
-- search index has to follow them.

create temp table if not exists owners (copy_key text primary key, thread_id text) without rowid;
create temp table if not exists changing (id integer primary key, origin text);
delete from owners;
delete from changing;

insert or ignore into owners
select copy_key, thread_id from (
  select copy_key, thread_id, rank from sharing cross join main.turns using (thread_id)
  union all select copy_key, thread_id, rank from sharing cross join main.responses using (thread_id)
  union all select copy_key, thread_id, rank from sharing cross join main.items using (thread_id)
  union all select copy_key, thread_id, rank from sharing cross join main.events using (thread_id)
  union all select copy_key, thread_id, rank from sharing cross join main.git_refs using (thread_id)
)
where copy_key is not null
order by rank;

-- A response without a key is known by its place in its turn, so one that a cut original lacks is still billed.
create temp view if not exists placed_responses as
select responses.rowid as row, responses.*, rank, turns.copy_key || ' ' || turn_position as place
from sharing cross join main.responses using (thread_id) left join main.turns using (turn_id);

insert or ignore into owners select place, thread_id from placed_responses where place is not null order by rank;

-- A successor that answers an inherited prompt has made that turn its own.
update main.turns set origin = settled.origin
from (
  select turn_id, iif(
    owners.thread_id <> turns.thread_id and turn_id not in (
      select turn_id from sharing cross join main.responses using (thread_id)
      cross join owners using (copy_key, thread_id) where turn_id is not null
    ),
    'copied-context', sharing.origin
  ) as origin
  from sharing cross join main.turns using (thread_id) left join owners using (copy_key)
) as settled
where settled.turn_id = turns.turn_id and settled.origin <> turns.origin;

create temp view if not exists copied_turns as
select turn_id from sharing cross join main.turns using (thread_id) where turns.origin = 'copied-context';

update main.responses set origin = settled.origin
from (
  select row, iif(
    coalesce(owners.thread_id <> placed.thread_id, turn_id in copied_turns), 'copied-context', sharing.origin
  ) as origin
  from placed_responses as placed cross join sharing using (thread_id)
  left join owners on owners.copy_key = coalesce(placed.copy_key, place)
) as settled
where settled.row = responses.rowid and settled.origin <> responses.origin;

update main.events set origin = settled.origin
from (
  select event_id, iif(
    coalesce(owners.thread_id <> events.thread_id, turn_id in copied_turns), 'copied-context', sharing.origin
  ) as origin
  from sharing cross join main.events using (thread_id) left join owners using (copy_key)
) as settled
where settled.event_id = events.event_id and settled.origin <> events.origin;

update main.git_refs set origin = settled.origin
from (
  select ref_id, iif(owners.thread_id <> git_refs.thread_id, 'copied-context', sharing.origin) as origin
  from sharing cross join main.git_refs using (thread_id) left join owners using (copy_key)
) as settled
where settled.ref_id = git_refs.ref_id and settled.origin <> git_refs.origin;

update main.token_counts set origin = iif(turn_id in copied_turns, 'copied-context', sharing.origin)
from sharing
where sharing.thread_id = token_counts.thread_id
  and token_counts.thread_id in (select thread_id from sharing)
  and token_counts.origin <> iif(turn_id in copied_turns, 'copied-context', sharing.origin);

insert into changing
select id, settled from (
  select id, items.origin, iif(
    coalesce(owners.thread_id <> items.thread_id, turn_id in copied_turns), 'copied-context', sharing.origin
  ) as settled
  from sharing cross join main.items using (thread_id) left join owners using (copy_key)
)
where settled <> origin;
