-- DuckDB's SQL. The schema `pushed` holds each source's rows as its own machine had them. These views settle
-- what no one machine could, by the rules that `merge` follows: a thread that several pushed, and a fork whose
-- parent is on another.
--
-- A file holds its views parsed, and DuckDB 1 must run those that DuckDB 2 stored. It cannot if they call `if`.
-- Their `with` clauses are joined into one, so no two may use the same name.

-- The sources whose rows of a thread count, fullest first. A second-hand telling has ids of its own, so it
-- gives way to a better one. Release 0.1.0 did not say which it sent, so its rows count alone or not at all.
create or replace view pushed.versions as
select thread_id, source_id, origin as own_origin, stand_in, row_number() over best as place
from pushed.threads left join pushed.tellings using (thread_id, source_id)
window best as (partition by thread_id order by coalesce(stand_in, 0), fullness desc, updated_at desc, source_id)
qualify place = 1 or stand_in = first_value(stand_in) over best;

-- A thread's descent may be told in a file that only another source has whole.
create or replace view pushed.fullest as
select own.* replace (
  coalesce(parent_thread_id, max(parent_thread_id) over copies) as parent_thread_id,
  coalesce(max(case when relation = 'continued' then relation end) over copies, relation, max(relation) over copies)
    as relation,
  max(updated_at) over copies as updated_at, min(opened_at) over copies as opened_at
)
from pushed.threads as own left join pushed.versions using (thread_id, source_id)
window copies as (partition by thread_id)
qualify place = 1;

-- The rows that more than one thread holds. A response without a key is known by its place in its turn.
create or replace view pushed.shared as
with held as (
  select thread_id, source_id, copy_key, origin, 'turn' as kind from pushed.turns
  union all select thread_id, source_id, copy_key, origin, 'response' from pushed.responses
  union all
  select row.thread_id, source_id, turn.copy_key || ' ' || turn_position, row.origin, 'place'
  from pushed.responses as row join pushed.turns as turn using (turn_id, source_id)
  union all select thread_id, source_id, copy_key, origin, 'item' from pushed.items
  union all select thread_id, source_id, copy_key, origin, 'event' from pushed.events
),
counted as (select * from held semi join pushed.versions using (thread_id, source_id) where copy_key is not null)
select distinct thread_id, copy_key, kind, origin = 'copied-context' as was_copied from counted
semi join (select copy_key from counted group by copy_key having min(thread_id) <> max(thread_id)) using (copy_key);

-- The pushed threads from which each is said to descend.
create or replace view pushed.ancestors as
select distinct thread_id, ancestor from (
  select thread_id, parent_thread_id as ancestor from pushed.lineage_claims
  union all
  select thread_id, unnest([parent_thread_id, lineage_id])
  from pushed.threads anti join pushed.tellings using (thread_id, source_id)
)
where ancestor <> thread_id and ancestor in (select thread_id from pushed.fullest);

-- Every thread comes after its ancestors. Of two that open alike, the fork is the one that first went its own way.
create or replace view pushed.seniority as
with recursive parted as (
  select thread_id, min(started_at) as parted_at from pushed.turns
  semi join pushed.versions using (thread_id, source_id)
  anti join (select * from pushed.shared where kind = 'turn') using (thread_id, copy_key)
  where thread_id in (select thread_id from pushed.shared)
  group by thread_id
),
sizes as (
  select thread_id, count(distinct response_id) as size from pushed.responses
  semi join pushed.versions using (thread_id, source_id) group by thread_id
),
ages as (
  select thread_id as ancestor, row_number() over (
    order by opened_at nulls first, parted_at desc nulls first, size nulls first, thread_id
  ) as youth
  from pushed.fullest left join parted using (thread_id) left join sizes using (thread_id)
),
descent (thread_id, ancestor) as (
  select thread_id, thread_id from pushed.fullest
  union
  select descent.thread_id, above.ancestor from descent join pushed.ancestors as above on above.thread_id = descent.ancestor
)
select thread_id, row_number() over (order by list_reverse_sort(list(youth)), thread_id) as seniority
from descent join ages using (ancestor) group by thread_id;

create or replace view pushed.places as
with recursive nearest as (
  select claim.thread_id, arg_max(ancestor, seniority) as ancestor
  from pushed.ancestors as claim join pushed.seniority as ranked on ranked.thread_id = claim.ancestor
  group by claim.thread_id
),
links as (
  select child.thread_id, coalesce(parent.thread_id, ancestor, nullif(child.lineage_id, child.thread_id)) as above
  from pushed.fullest as child
  left join pushed.fullest as parent on parent.thread_id = child.parent_thread_id
  left join nearest on nearest.thread_id = child.thread_id
),
climb (thread_id, root, depth) as (
  select thread_id, thread_id, 0 from links
  union all
  select climb.thread_id, links.above, depth + 1
  from climb join links on links.thread_id = climb.root
  where links.above is not null and depth < 500
)
select thread_id, source_id, arg_max(root, depth) as lineage_id, cast(max(depth) as bigint) as lineage_depth, seniority
from climb join pushed.fullest using (thread_id) join pushed.seniority using (thread_id)
group by thread_id, source_id, seniority;

-- Rows that a thread holds, although a more senior thread produced them.
create or replace view pushed.lost as
select distinct thread_id, copy_key from pushed.shared join pushed.seniority using (thread_id)
qualify seniority > min(seniority) over (partition by copy_key);

-- A successor that answers an inherited prompt has made that turn its own.
create or replace view pushed.lost_turns as
select turn_id from pushed.turns
semi join pushed.versions using (thread_id, source_id)
semi join pushed.lost using (thread_id, copy_key)
except
select turn_id from pushed.responses
semi join pushed.versions using (thread_id, source_id)
anti join pushed.lost using (thread_id, copy_key)
where copy_key is not null;

-- Copies that their turn does not give away. One has the id and the figures of a response in its lineage, or was
-- written as its fork opened, with the running totals of one in the parent.
create or replace view pushed.repeated as
with figures as (
  select distinct
    thread_id, response_id, copy_key, basis, ts, input_tokens, output_tokens, lineage_id, lineage_depth, seniority,
    regexp_extract(response_id, '[0-9+]*$') as totals
  from pushed.responses semi join pushed.versions using (thread_id, source_id) join pushed.places using (thread_id)
)
select thread_id, response_id from figures
window alike as (partition by lineage_id, response_id, input_tokens, output_tokens)
qualify seniority > min(seniority) over alike and count(copy_key) over alike < count(*) over alike
union
select own.thread_id, own.response_id
from figures as own
join pushed.fullest as opening on opening.thread_id = own.thread_id
join pushed.lineage_claims as claim on claim.thread_id = own.thread_id and claim.kind = 'fork'
join figures as parent on parent.thread_id = claim.parent_thread_id and parent.totals = own.totals
  and parent.input_tokens = own.input_tokens and parent.output_tokens = own.output_tokens
where own.basis = 'counter' and parent.basis = 'counter' and parent.lineage_depth < own.lineage_depth
  and own.ts < opening.opened_at + interval 1 second;

-- The threads whose pushed totals no longer hold. `has_moved` says that a row has changed hands.
create or replace view pushed.recounted as
select thread_id, bool_or(has_moved) as has_moved from (
  select thread_id, false as has_moved from pushed.versions where place > 1
  union all
  select shared.thread_id, true from pushed.shared
  left join pushed.lost on lost.thread_id = shared.thread_id and lost.copy_key = shared.copy_key
  where was_copied <> (lost.copy_key is not null) and kind <> 'turn'
  union all
  select thread_id, true from pushed.turns semi join pushed.versions using (thread_id, source_id)
  where (origin = 'copied-context') <> (turn_id in (select turn_id from pushed.lost_turns))
  union all
  select thread_id, false from pushed.responses semi join pushed.repeated using (thread_id, response_id)
  where origin <> 'copied-context'
  union all
  select thread_id, false from pushed.responses semi join pushed.shared using (thread_id, copy_key)
  qualify rank() over (partition by copy_key order by output_tokens desc, input_tokens desc) > 1
)
group by thread_id;

-- A copy can hold the only whole figures, and an original a placeholder. views.py fills in the columns that are
-- declared as USAGE.
create or replace view responses as
select row.* exclude (month) replace (
  {fullest_usage},
  case when lost.copy_key is null and is_repeated is null then own_origin else 'copied-context' end as origin
)
from pushed.responses as row
join pushed.versions using (thread_id, source_id)
left join (select *, true as is_repeated from pushed.repeated) using (thread_id, response_id)
left join (select distinct copy_key as shared_key from pushed.shared) on shared_key = row.copy_key
left join (select turn_id, source_id, copy_key as turn_key from pushed.turns) using (turn_id, source_id)
left join pushed.lost
  on lost.thread_id = row.thread_id and lost.copy_key = coalesce(row.copy_key, turn_key || ' ' || turn_position)
window fullest as (
  partition by coalesce(shared_key, row.thread_id || ' ' || response_id)
  order by row.output_tokens desc, row.input_tokens desc, lost.copy_key nulls first, place, row.thread_id
)
qualify row_number() over (partition by row.thread_id, response_id order by place) = 1;

-- Each history numbers its items from one, so their own numbers would collide.
create or replace view items as
select row.* exclude (month) replace (
  cast(hash(item_id) >> 11 as bigint) as id,
  case when lost.copy_key is not null or (row.copy_key is null and lost_turns.turn_id is not null)
    then 'copied-context' else own_origin end as origin
)
from pushed.items as row
join pushed.versions using (thread_id, source_id)
left join pushed.lost on lost.thread_id = row.thread_id and lost.copy_key = row.copy_key
left join pushed.lost_turns on lost_turns.turn_id = row.turn_id
qualify row_number() over (
  partition by item_id order by status is distinct from 'running' desc, output_chars desc, place
) = 1;

create or replace view events as
select row.* exclude (month) replace (
  case when lost.copy_key is not null or (row.copy_key is null and lost_turns.turn_id is not null)
    then 'copied-context' else own_origin end as origin
)
from pushed.events as row
join pushed.versions using (thread_id, source_id)
left join pushed.lost on lost.thread_id = row.thread_id and lost.copy_key = row.copy_key
left join pushed.lost_turns on lost_turns.turn_id = row.turn_id
qualify row_number() over (partition by event_id order by place) = 1;

create or replace view usage_events as
select * from responses where origin <> 'copied-context';

-- What the turns of a recounted thread add up to.
create or replace view pushed.turn_totals as
with used_by_turn as (
  select
    thread_id, turn_id, count(*) as response_count, count(*) - count(usd) as unpriced_responses,
    cast(sum(columns('^(input|cached_input|output|missing_output)_tokens$')) as bigint),
    max(input_tokens) as peak_input_tokens, round(sum(columns('usd$')), 10)
  from usage_events semi join pushed.recounted using (thread_id) group by thread_id, turn_id
),
worked_by_turn as (
  select
    thread_id, turn_id,
    count(*) filter (
      where kind = 'prompt' and coalesce(form, '') not in ('refusal', 'approval', 'answer', 'shell', 'command')
    ) as prompts,
    count(*) filter (where kind = 'tool_call' and enclosing_item_id is null) as tool_calls,
    count(*) filter (where status in ('failed', 'denied', 'aborted') and enclosing_item_id is null) as tool_errors,
    cast(sum(duration_ms) filter (where enclosing_item_id is null) as bigint) as tool_ms
  from items semi join pushed.recounted using (thread_id) where origin <> 'copied-context' group by thread_id, turn_id
)
select * from used_by_turn full join worked_by_turn using (thread_id, turn_id);

create or replace view turns as
with once as (
  select row.* exclude (month) replace (case when is_lost then 'copied-context' else own_origin end as origin)
  from pushed.turns as row
  join pushed.versions using (thread_id, source_id)
  left join (select turn_id, true as is_lost from pushed.lost_turns) using (turn_id)
  qualify row_number() over (partition by turn_id order by steps desc, place) = 1
)
select * from once anti join pushed.recounted using (thread_id)
union all
select once.* replace (
  row_number() over (partition by thread_id order by started_at nulls first, position nulls first, turn_id) as seq,
  coalesce(total.prompts, 0) as prompts, coalesce(total.tool_calls, 0) as tool_calls,
  coalesce(total.tool_errors, 0) as tool_errors, coalesce(total.response_count, 0) as response_count,
  coalesce(total.unpriced_responses, 0) as unpriced_responses, total.input_tokens as input_tokens,
  total.cached_input_tokens as cached_input_tokens, total.output_tokens as output_tokens,
  total.peak_input_tokens as peak_input_tokens, total.tool_ms as tool_ms, total.usd as usd,
  total.missing_output_tokens as missing_output_tokens, total.missing_usd as missing_usd
)
from once semi join pushed.recounted using (thread_id) left join pushed.turn_totals as total using (thread_id, turn_id);

create or replace view token_counts as
select row.* exclude (month) replace (case when is_lost then 'copied-context' else own_origin end as origin)
from pushed.token_counts as row
join pushed.versions using (thread_id, source_id)
left join (select turn_id, true as is_lost from pushed.lost_turns) using (turn_id)
qualify row_number() over (partition by thread_id, sample_id order by place) = 1;

create or replace view limit_samples as
select distinct on (thread_id, ts) * exclude (month) from pushed.limit_samples order by thread_id, ts, source_id;

-- A push of facts has no paths to tell touches apart by, so these come from the source that gave the item.
create or replace view file_touches as
select row.* exclude (month) replace (items.origin as origin)
from pushed.file_touches as row join items using (item_id, source_id);

create or replace view git_refs as
select row.* exclude (month) replace (coalesce(items.origin, row.origin) as origin)
from pushed.git_refs as row
join pushed.versions using (thread_id, source_id)
left join items on items.item_id = row.item_id
qualify rank() over (partition by row.thread_id, ref_id order by place) = 1;

create or replace view commit_links as
with links_once as (
  select distinct on (sha, turn_id) * exclude (month, source_id) from pushed.commit_links
  order by sha, turn_id, strength desc, lines_matched desc
)
select * replace (
  row_number() over (partition by sha order by strength desc, lines_matched desc, ts desc, turn_id) as rank
)
from links_once;

create or replace view commits as
select
  sha, max(subject) as subject, max(project) as project, max(authored_at) as authored_at,
  max(committed_at) as committed_at,
  case when bool_or(state = 'main') then 'main' else min(state) end as state, max(pull_request) as pull_request,
  max(files_changed) as files_changed, max(lines_added) as lines_added, max(lines_deleted) as lines_deleted,
  max(git_folder) as git_folder
from pushed.commits group by sha;

create or replace view item_blobs as
select * exclude (month, source_id, thread_id) from pushed.item_blobs semi join items using (item_id, source_id);

create or replace view logs as
select row.* exclude (month) from pushed.logs as row join pushed.versions using (thread_id, source_id)
qualify row_number() over (partition by log_id order by place) = 1;

create or replace view fork_edges as
select edge.* exclude (month) from pushed.fork_edges as edge
semi join pushed.places on places.thread_id = edge.child_thread_id and places.source_id = edge.source_id;

create or replace view usage_totals as
select
  thread_id, time_bucket(interval 15 minutes, ts) as ts, model, basis, reasoning_effort, count(*) as response_count,
  count(*) - count(usd) as unpriced_responses, cast(sum(input_tokens) as bigint) as input_tokens,
  cast(sum(cached_input_tokens) as bigint) as cached_input_tokens,
  cast(sum(cache_write_input_tokens) as bigint) as cache_write_input_tokens,
  cast(sum(cache_write_1h_input_tokens) as bigint) as cache_write_1h_input_tokens,
  cast(sum(output_tokens) as bigint) as output_tokens,
  cast(sum(reasoning_output_tokens) as bigint) as reasoning_output_tokens, round(sum(usd), 10) as usd, git_branch,
  cast(sum(missing_output_tokens) as bigint) as missing_output_tokens, round(sum(missing_usd), 10) as missing_usd
from usage_events
group by all;

create or replace view threads as
with by_model as (
  select
    thread_id, model, count(*) as response_count, count(*) - count(usd) as unpriced_responses,
    sum(columns('^(cached_input|cache_write_.*|input|output|.*ing_output)_tokens$|usd$'))
  from usage_events semi join pushed.recounted using (thread_id) group by thread_id, model
),
used as (
  select
    thread_id, first(model order by model is null, response_count desc, model) as model,
    cast(sum(columns('_tokens$|^response_count$|^unpriced_responses$')) as bigint), round(sum(columns('usd$')), 10)
  from by_model group by thread_id
),
worked as (
  select thread_id, cast(sum(columns('^(prompts|tool_calls|tool_errors)$')) as bigint)
  from pushed.turn_totals group by thread_id
),
opened as (
  select thread_id, trim(regexp_replace(arg_min(text, seq), '\s+', ' ', 'g')) as opening
  from items join pushed.recounted using (thread_id)
  where has_moved and kind in ('prompt', 'brief') and origin <> 'copied-context'
    and coalesce(form, '') not in ('refusal', 'approval', 'answer', 'shell', 'command')
  group by thread_id
),
timed as (
  select thread_id, count(*) as turn_count, cast(sum(active_ms) as bigint) as active_ms, min(started_at) as started_at
  from turns semi join pushed.recounted using (thread_id) where origin <> 'copied-context' group by thread_id
)
select own.* exclude (month, opened_at, fullness) replace (
  places.lineage_id as lineage_id, places.lineage_depth as lineage_depth,
  case when own.title_source = 'prompt' and opening is not null then
    case when length(opening) <= 100 then opening else regexp_replace(left(opening, 101), ' [^ ]*$|.$', '') || '…' end
    else own.title end as title,
  coalesce(used.model, own.model) as model,
  coalesce(timed.started_at, own.started_at) as started_at,
  case when anew then coalesce(timed.turn_count, 0) else own.turn_count end as turn_count,
  case when anew then timed.active_ms else own.active_ms end as active_ms,
  case when anew then coalesce(worked.prompts, 0) else own.prompts end as prompts,
  case when anew then coalesce(worked.tool_calls, 0) else own.tool_calls end as tool_calls,
  case when anew then coalesce(worked.tool_errors, 0) else own.tool_errors end as tool_errors,
  case when anew then coalesce(used.response_count, 0) else own.response_count end as response_count,
  case when anew then coalesce(used.unpriced_responses, 0) else own.unpriced_responses end as unpriced_responses,
  case when anew then used.input_tokens else own.input_tokens end as input_tokens,
  case when anew then used.cached_input_tokens else own.cached_input_tokens end as cached_input_tokens,
  case when anew then used.cache_write_input_tokens else own.cache_write_input_tokens end as cache_write_input_tokens,
  case when anew then used.cache_write_1h_input_tokens else own.cache_write_1h_input_tokens end
    as cache_write_1h_input_tokens,
  case when anew then used.output_tokens else own.output_tokens end as output_tokens,
  case when anew then used.reasoning_output_tokens else own.reasoning_output_tokens end as reasoning_output_tokens,
  case when anew then used.usd else own.usd end as usd,
  case when anew then used.missing_output_tokens else own.missing_output_tokens end as missing_output_tokens,
  case when anew then used.missing_usd else own.missing_usd end as missing_usd
)
from pushed.fullest as own
join pushed.places on places.thread_id = own.thread_id
left join (select thread_id, true as anew from pushed.recounted) as marked on marked.thread_id = own.thread_id
left join used on used.thread_id = own.thread_id
left join worked on worked.thread_id = own.thread_id
left join opened on opened.thread_id = own.thread_id
left join timed on timed.thread_id = own.thread_id;

create or replace view sessions as
select
  root.thread_id as lineage_id, root.title, root.runtime, root.project, root.git_branch,
  coalesce(root.model, total.model) as model, total.* exclude (lineage_id, model), root.source_id
from (
  select
    lineage_id, max(model) as model, min(started_at) as started_at, max(updated_at) as updated_at,
    round(sum(columns('usd$')), 10),
    cast(sum(columns('^(prompts|tool_calls|tool_errors|turn_count|response_count|unpriced_responses|.*_tokens)$')) as bigint),
    count(*) as thread_count, count(*) filter (where relation = 'subagent') as subagent_count,
    max(lineage_depth) as depth,
    cast(sum(active_ms) filter (where relation is distinct from 'subagent' or lineage_depth = 0) as bigint) as active_ms,
    bool_and(source_gone) as source_gone
  from threads group by lineage_id
) as total
join threads as root on root.thread_id = total.lineage_id;

create or replace view session_totals as select * from sessions;
create or replace view provenance as select * exclude (month) from pushed.provenance;
create or replace view coverage as select * exclude (month) from pushed.coverage;
create or replace view ingest_ledger as select * exclude (month) from pushed.ingest_ledger;
create or replace view archive_pieces as select * exclude (month) from pushed.archive_pieces;

create or replace view request_shapes as
select distinct on (shape_id) * exclude (month) from pushed.request_shapes
order by shape_id, tool_sizes is null, source_id;

create or replace view prices as
select distinct on (model) * exclude (month, source_id) from pushed.prices order by model, pricing_version desc;

create or replace view model_rates as
select distinct on (model) * exclude (month, source_id) from pushed.model_rates order by model, priced_as nulls last;

create or replace view settings as select key, max(value) as value from pushed.settings group by key;

create or replace view tags as
select distinct on (subject_kind, subject_id, key) * exclude (month, source_id) from pushed.tags
order by subject_kind, subject_id, key, changed_at desc;
