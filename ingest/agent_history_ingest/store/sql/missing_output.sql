-- The responses, of the threads in temp.chosen, whose recorded output is too small for what they wrote.
-- docs/prices.md gives the reasons for the figures. Placeholders are small, and 64 spares reading the rest.

update main.responses set missing_output_tokens = null, missing_usd = null
where thread_id in chosen and missing_output_tokens is not null;

update main.responses set missing_output_tokens = cast(chars / 3.2 + 70 * calls as integer) - output_tokens
from (
  select
    responses.rowid as row, count(*) filter (where kind = 'tool_call') as calls,
    total(length(iif(kind = 'tool_call', (select input from main.item_blobs where item_id = items.item_id), text))) as chars
  from main.items cross join main.responses using (thread_id, response_id)
  where items.thread_id in (select thread_id from main.responses where thread_id in chosen and output_tokens < 64)
    and output_tokens < 64 and responses.origin <> 'copied-context' and form is null and enclosing_item_id is null
  group by 1
) as written
where written.row = responses.rowid and chars > 8 * output_tokens;
