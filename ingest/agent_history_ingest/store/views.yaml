# What `make docs` adds to metadata.yaml for the views and search indexes, in Datasette's own words. A column
# that is not named here means what it does in the tables under `like`.
sessions:
  description: One row per session, which is a first thread with all its sub-agents, forks and continuations.
  like: [session_totals]
  label_column: title
  facets: [runtime, project, model]
  sort_desc: updated_at
usage_events:
  description: Every billed response, once. Sum tokens and dollars from here.
  like: [responses]
turn_summaries:
  description: Each turn with its prompt, closing answer and totals, without copied turns.
  like: [turns]
  columns:
    turn_id: The turn.
    prompt: Its first prompt or brief.
    answer: The model's last message in it.
tool_timeline:
  description: Every tool call, without copies. Order by seq within a thread.
  like: [items]
  columns:
    item_id: The tool call.
file_diffs:
  description: Every write to a file with the diff of the call that made it, without copies.
  like: [file_touches, item_blobs]
session_metrics:
  description: Ratios by which sessions can be compared.
  like: [session_totals]
  facets: [runtime, project]
  sort_desc: started_at
  columns:
    failure_rate: Tool errors per tool call, from 0 to 1.
    cache_rate: The share of input tokens read from the cache, from 0 to 1.
    tools_per_turn: Tool calls per turn.
    usd_per_prompt: Dollars per prompt.
items_fts:
  description: The search index of items, by items.id. It stores no text, and leaves out copies and injected context.
  hidden: true
  columns:
    dialogue: The text of prompts, briefs and the model's messages.
    dialogue_parts: Parts of compound words in the dialogue.
    aside: The text of other messages, such as reasoning.
    call: A tool call's command or path, description and tool.
    input: A tool call's input, else its diff.
    output: A tool call's output.
    other_parts: Parts of compound words outside the dialogue.
prose_fts:
  description: The search index of dialogue and reasoning by the stems of their words, by items.id. It stores no text.
  hidden: true
  columns: {text: The message's text., parts: Parts of its compound words.}
titles_fts:
  description: The search index of thread titles.
  hidden: true
  columns: {title: The thread's title., parts: Parts of its compound words., thread_id: The thread.}
turn_commits:
  description: >-
    The commits that each turn's cost goes to. A turn with no link of its own goes with the next turn of its
    session that has one.
  like: [commits, turns]
  columns:
    turn_id: The turn.
    sha: The commit.
    share: The commit's part of the turn, by lines matched, among the turn's commits of the same state.
    is_counted: >-
      1 for the turn's commits on the default branch, or failing those, on another. These shares add up to 1, so
      that a rebase or a squash is not paid for twice.
