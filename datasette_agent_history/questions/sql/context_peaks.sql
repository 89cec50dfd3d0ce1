-- title: Context peaks
-- group: Cache and context
-- about: The largest input that each thread sent, against the window that the agent reported or else the model's listed
--   one. The share is unknown for a model with neither.
-- param: limit (integer, default 50) How many threads.
-- chart: circle x=turn_started_at:temporal y=peak_tokens color=model
-- columns: thread_id text, title text, peak_tokens integer, window_tokens integer, window_share number,
--   model text, role text, turn_started_at text

with ranked as (
  select
    thread_id, model, started_at, peak_input_tokens, context_window,
    row_number() over (partition by thread_id order by peak_input_tokens desc, seq, turn_id) as place
  from turns
  where origin <> 'copied-context' and peak_input_tokens is not null and in_period(started_at)
)
select
  chosen.thread_id,
  chosen.title,
  peak.peak_input_tokens as peak_tokens,
  coalesce(peak.context_window, rates.context_window) as window_tokens,
  1.0 * peak.peak_input_tokens / nullif(coalesce(peak.context_window, rates.context_window), 0) as window_share,
  peak.model,
  chosen.role,
  peak.started_at as turn_started_at
from ranked as peak
join chosen using (thread_id)
left join model_rates as rates on rates.model = peak.model
where peak.place = 1
order by 3 desc, 1
limit :limit
