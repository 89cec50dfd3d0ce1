# Written by scripts/write_reference.py. Change the code, then run `make docs`.
databases:
  history:
    tables:
      sessions:
        description: One row per session, which is a first thread with all its sub-agents, forks and continuations.
        label_column: title
        facets:
        - runtime
        - project
        - model
        sort_desc: updated_at
        columns:
          lineage_id: The first thread of the session.
          title: The first thread's title.
          runtime: The agent that wrote the history, such as claude or codex.
          project: The repository, else the checkout's name, unless the config file names it.
          git_branch: The first thread's git branch.
          model: The model that the first thread used most.
          started_at: When it started (UTC).
          updated_at: When it was last active (UTC).
          usd: Dollars at API list prices. Null when unpriced.
          prompts: Prompts that a person wrote.
          tool_calls: The model's tool calls, without those nested in a script.
          tool_errors: Those of the tool calls that ended failed, denied or aborted.
          thread_count: Threads in the session.
          subagent_count: Threads that are sub-agents.
          depth: The greatest lineage_depth of its threads.
          turn_count: Turns, without copied ones.
          response_count: Billed API responses.
          unpriced_responses: Responses with no known rate or usage, which usd leaves out.
          input_tokens: All input tokens, cache reads and writes included.
          cached_input_tokens: Input tokens read from the cache.
          cache_write_input_tokens: Input tokens written to the cache, in either tier.
          cache_write_1h_input_tokens: The part of the cache writes that went to the one-hour tier.
          output_tokens: All output tokens, reasoning included.
          reasoning_output_tokens: The part of the output spent on reasoning.
          active_ms: Milliseconds of work, without gaps over 30 minutes. Sub-agents' time is not added.
          source_gone: 1 if the files of all its threads have vanished.
          source_id: The source that this was read from.
          missing_output_tokens: An estimate of the output that the agent failed to count. Null if none.
          missing_usd: What missing_output_tokens would add to usd.
      usage_events:
        description: Every billed response, once. Sum tokens and dollars from here.
        columns:
          thread_id: The thread it belongs to.
          response_id: The API's id for the response, or one made up where the store has none.
          turn_id: The turn it belongs to.
          ts: When it happened (UTC).
          model: The model, as the agent names it.
          basis: record (its own usage), counter (from a running total), turn (one row for all the calls of a turn), estimate (the agent rounded or guessed it) or side_request (no assistant line, as in a compaction).
          usd: Dollars at API list prices. Null when unpriced.
          input_tokens: All input tokens, cache reads and writes included.
          cached_input_tokens: Input tokens read from the cache.
          cache_write_input_tokens: Input tokens written to the cache, in either tier.
          cache_write_1h_input_tokens: The part of the cache writes that went to the one-hour tier.
          output_tokens: All output tokens, reasoning included.
          reasoning_output_tokens: The part of the output spent on reasoning.
          wasted_output_tokens: Output tokens of the attempts before the last one.
          web_searches: Web searches that the provider ran for it.
          speed: The speed it was served at, such as standard or fast.
          service_tier: The service tier, such as priority, flex or batch.
          inference_geo: The region of inference, as the API reports it.
          reasoning_effort: The reasoning effort asked for.
          shape_id: The tools and system prompt that the request carried.
          action: The action of its first tool call, passing over planning. talk if it made none.
          turn_position: Its order among the turn's responses, from 1.
          gap_ms: Milliseconds since the thread's previous response.
          previous_input_tokens: The input tokens of the thread's previous response.
          previous_model: The model of the thread's previous response.
          previous_shape_id: The request shape of the thread's previous response.
          pricing_version: The date and hash of the rates in force.
          copy_key: What this row has in common with its copies in other threads.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          git_branch: The git branch that was checked out when it was made.
          missing_output_tokens: An estimate of the output that the agent failed to count. Null if none.
          missing_usd: What missing_output_tokens would add to usd.
      turn_summaries:
        description: Each turn with its prompt, closing answer and totals, without copied turns.
        columns:
          turn_id: The turn.
          thread_id: The thread it belongs to.
          seq: Its order in the thread, from 1.
          started_at: When it started (UTC).
          started_by: What started it (person, parent, task, hook, shell, review, compaction, system or another agent).
          status: running, completed, interrupted, failed or abandoned.
          undone: 1 if it was later rewound or rolled back. Its spend still counts.
          prompt: Its first prompt or brief.
          answer: The model's last message in it.
          model: The model of its last response.
          response_count: Billed API responses.
          tool_calls: The model's tool calls, without those nested in a script.
          tool_errors: Those of the tool calls that ended failed, denied or aborted.
          input_tokens: All input tokens, cache reads and writes included.
          output_tokens: All output tokens, reasoning included.
          usd: Dollars at API list prices. Null when unpriced.
          duration_ms: Milliseconds from its start to its end.
      tool_timeline:
        description: Every tool call, without copies. Order by seq within a thread.
        columns:
          item_id: The tool call.
          thread_id: The thread it belongs to.
          turn_id: The turn it belongs to.
          seq: Its order in the thread, from 1.
          ts: When it happened (UTC).
          tool: The tool, as the agent names it.
          action: What the call does (read, edit, run, search, web, delegate, wait, plan, skill, mcp or other).
          command: The shell command, without the login shell around it.
          path: The file that the call names, or the first that it changed.
          status: How the call ended (ok, failed, denied or aborted), or running if it has no result.
          exit_code: The command's exit status.
          duration_ms: Milliseconds from the call to its result.
          enclosing_item_id: The script call within which this one ran.
          spawned_thread_id: The sub-agent that the call started.
      file_diffs:
        description: Every write to a file with the diff of the call that made it, without copies.
        columns:
          item_id: The tool call.
          thread_id: The thread it belongs to.
          ts: When it happened (UTC).
          path: The file.
          lines_added: Lines added.
          lines_deleted: Lines deleted.
          diff: The diff of all the files that the call changed.
      session_metrics:
        description: Ratios by which sessions can be compared.
        facets:
        - runtime
        - project
        sort_desc: started_at
        columns:
          lineage_id: The first thread of the session.
          title: The first thread's title.
          runtime: The agent that wrote the history, such as claude or codex.
          project: The repository, else the checkout's name, unless the config file names it.
          started_at: When it started (UTC).
          turn_count: Turns, without copied ones.
          prompts: Prompts that a person wrote.
          tool_calls: The model's tool calls, without those nested in a script.
          tool_errors: Those of the tool calls that ended failed, denied or aborted.
          failure_rate: Tool errors per tool call, from 0 to 1.
          cache_rate: The share of input tokens read from the cache, from 0 to 1.
          tools_per_turn: Tool calls per turn.
          usd_per_prompt: Dollars per prompt.
          active_ms: Milliseconds of work, without gaps over 30 minutes. Sub-agents' time is not added.
          usd: Dollars at API list prices. Null when unpriced.
          unpriced_responses: Responses with no known rate or usage, which usd leaves out.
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
        columns:
          text: The message's text.
          parts: Parts of its compound words.
      titles_fts:
        description: The search index of thread titles.
        hidden: true
        columns:
          title: The thread's title.
          parts: Parts of its compound words.
          thread_id: The thread.
      turn_commits:
        description: The commits that each turn's cost goes to. A turn with no link of its own goes with the next turn of its session that has one.
        columns:
          turn_id: The turn.
          thread_id: The thread it belongs to.
          sha: The commit.
          state: main (on the default branch), branch (only on others) or gone (amended, rebased or deleted).
          share: The commit's part of the turn, by lines matched, among the turn's commits of the same state.
          is_counted: 1 for the turn's commits on the default branch, or failing those, on another. These shares add up to 1, so that a rebase or a squash is not paid for twice.
      provenance:
        description: One row per source, which is one agent's store on one machine.
        label_column: root
        columns:
          source_id: A short, stable id made from the host id, agent and root.
          runtime: The agent that wrote the history, such as claude or codex.
          root: The folder or file that is read.
          host_id: The machine's id, minted once or taken from AGENT_HISTORY_HOST_ID.
          hostname: The machine's name. A label, never a key.
          os_user: The account that ran the sync.
          labels: Labels of the source, as a JSON object.
          versions_seen: Releases of the agent found in it, as a JSON array.
          window_cutoff: Where the supported window began at the last sync (UTC).
          schema_version: The schema version at the last sync.
          ingester_version: The release of agent-history that synced.
          synced_at: When it was last synced (UTC).
          problem: Why it could not be listed in full at the last sync.
          cannot_say: What this agent's store does not record.
      threads:
        description: One row per conversation or sub-agent. Totals are the thread's own, without children or copied history.
        label_column: title
        facets:
        - runtime
        - project
        - model
        - relation
        sort_desc: updated_at
        columns:
          thread_id: The agent's own id. A short Claude sub-agent id is prefixed with its session's.
          title: The title it was given, else the start of its first prompt.
          runtime: The agent that wrote the history, such as claude or codex.
          project: The repository, else the checkout's name, unless the config file names it.
          started_at: When its first own turn started (UTC).
          updated_at: When it was last active (UTC).
          usd: Dollars at API list prices. Null when unpriced.
          model: The model that gave most of its responses.
          prompts: Prompts that a person wrote.
          tool_calls: The model's tool calls, without those nested in a script.
          tool_errors: Those of the tool calls that ended failed, denied or aborted.
          turn_count: Turns, without copied ones.
          response_count: Billed API responses.
          unpriced_responses: Responses with no known rate or usage, which usd leaves out.
          input_tokens: All input tokens, cache reads and writes included.
          cached_input_tokens: Input tokens read from the cache.
          cache_write_input_tokens: Input tokens written to the cache, in either tier.
          cache_write_1h_input_tokens: The part of the cache writes that went to the one-hour tier.
          output_tokens: All output tokens, reasoning included.
          reasoning_output_tokens: The part of the output spent on reasoning.
          active_ms: Milliseconds of work within turns, without gaps over 30 minutes.
          role: main, or for a sub-agent its type or role.
          parent_thread_id: The thread it descends from, which may never have been seen.
          relation: How it descends from its parent (subagent, fork or continued).
          lineage_id: The first thread of the session.
          lineage_depth: Steps from the session's first thread, which has 0.
          repo: The repository, as owner/name.
          git_branch: The git branch it worked on.
          cwd: The working directory.
          folder: The working directory, with a worktree folded into its main checkout.
          runtime_version: The release of the agent.
          originator: The client or entry point that started the agent.
          title_source: Where the title came from (custom, generated, summary or prompt).
          opening_hash: A hash of the first prompt, ignoring case and spacing.
          archived: 1 if it was archived in the agent.
          in_window: 1 if it was active since its source's window_cutoff.
          source_gone: 1 if its files have vanished. Its rows are kept.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          missing_output_tokens: An estimate of the output that the agent failed to count. Null if none.
          missing_usd: What missing_output_tokens would add to usd.
      turns:
        description: One row per turn, which is a prompt or other trigger and all the work that followed.
        facets:
        - status
        - started_by
        columns:
          turn_id: The thread's id, a colon and an id within the thread.
          thread_id: The thread it belongs to.
          seq: Its order in the thread, from 1.
          started_by: What started it (person, parent, task, hook, shell, review, compaction, system or another agent).
          status: running, completed, interrupted, failed or abandoned.
          started_at: When it started (UTC).
          ended_at: When it was last active (UTC).
          duration_ms: Milliseconds from its start to its end.
          active_ms: Milliseconds of work within turns, without gaps over 30 minutes.
          first_token_ms: Milliseconds until the first token, where the agent records it.
          tool_ms: The summed duration of its tool calls, in milliseconds.
          model: The model of its last response.
          reasoning_effort: The reasoning effort asked for.
          context_window: The size of the model's context window, in tokens.
          undone: 1 if it was later rewound or rolled back. Its spend still counts.
          prompts: Prompts that a person wrote.
          tool_calls: The model's tool calls, without those nested in a script.
          tool_errors: Those of the tool calls that ended failed, denied or aborted.
          response_count: Billed API responses.
          unpriced_responses: Responses with no known rate or usage, which usd leaves out.
          input_tokens: All input tokens, cache reads and writes included.
          cached_input_tokens: Input tokens read from the cache.
          output_tokens: All output tokens, reasoning included.
          peak_input_tokens: The largest input of any one of its responses.
          usd: Dollars at API list prices. Null when unpriced.
          position: Where it starts in its transcript. Undo events refer to this.
          steps: Records that advanced it. Of two readings of a turn, the one with more is kept.
          copy_key: What this row has in common with its copies in other threads.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          error: The error that ended it.
          missing_output_tokens: An estimate of the output that the agent failed to count. Null if none.
          missing_usd: What missing_output_tokens would add to usd.
      responses:
        description: One row per API response in each thread that holds it, copies included. Sum usage_events instead.
        columns:
          thread_id: The thread it belongs to.
          response_id: The API's id for the response, or one made up where the store has none.
          turn_id: The turn it belongs to.
          ts: When it happened (UTC).
          model: The model, as the agent names it.
          basis: record (its own usage), counter (from a running total), turn (one row for all the calls of a turn), estimate (the agent rounded or guessed it) or side_request (no assistant line, as in a compaction).
          usd: Dollars at API list prices. Null when unpriced.
          input_tokens: All input tokens, cache reads and writes included.
          cached_input_tokens: Input tokens read from the cache.
          cache_write_input_tokens: Input tokens written to the cache, in either tier.
          cache_write_1h_input_tokens: The part of the cache writes that went to the one-hour tier.
          output_tokens: All output tokens, reasoning included.
          reasoning_output_tokens: The part of the output spent on reasoning.
          wasted_output_tokens: Output tokens of the attempts before the last one.
          web_searches: Web searches that the provider ran for it.
          speed: The speed it was served at, such as standard or fast.
          service_tier: The service tier, such as priority, flex or batch.
          inference_geo: The region of inference, as the API reports it.
          reasoning_effort: The reasoning effort asked for.
          shape_id: The tools and system prompt that the request carried.
          action: The action of its first tool call, passing over planning. talk if it made none.
          turn_position: Its order among the turn's responses, from 1.
          gap_ms: Milliseconds since the thread's previous response.
          previous_input_tokens: The input tokens of the thread's previous response.
          previous_model: The model of the thread's previous response.
          previous_shape_id: The request shape of the thread's previous response.
          pricing_version: The date and hash of the rates in force.
          copy_key: What this row has in common with its copies in other threads.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          git_branch: The git branch that was checked out when it was made.
          missing_output_tokens: An estimate of the output that the agent failed to count. Null if none.
          missing_usd: What missing_output_tokens would add to usd.
      items:
        description: One row per message or tool call. Search also covers the input and output in item_blobs.
        fts_table: items_fts
        fts_pk: id
        sort_desc: id
        columns:
          item_id: The thread's id, a colon and an id within the thread.
          id: Its row number in the search index. It can change, so refer to item_id.
          thread_id: The thread it belongs to.
          turn_id: The turn it belongs to.
          seq: Its order in the thread, from 1.
          ts: When it happened (UTC).
          kind: prompt, brief (a parent's instructions), message, reasoning, tool_call, compaction, context (injected), notice or unknown (dialogue whose speaker was not recorded).
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          tool: The tool, as the agent names it.
          action: What the call does (read, edit, run, search, web, delegate, wait, plan, skill, mcp or other).
          status: How the call ended (ok, failed, denied or aborted), or running if it has no result.
          exit_code: The command's exit status.
          error_class: The kind of failure, guessed from the output, such as timeout, permission or not found.
          duration_ms: Milliseconds from the call to its result.
          reported_duration_ms: Milliseconds that the agent itself reports for the call.
          mcp_server: The MCP server that provides the tool.
          skill: The skill that was invoked.
          command_program: The command's main program, without wrappers such as sudo.
          command_pipe: The command's first pipeline by its programs alone, such as git log | head.
          output_chars: Characters of output.
          output_truncated: 1 if the model was shown only part of the output.
          lines_added: Lines added.
          lines_deleted: Lines deleted.
          image_count: Images it holds.
          image_tokens: Tokens of those images, estimated from their dimensions.
          spawned_thread_id: The sub-agent that the call started.
          enclosing_item_id: The script call within which this one ran.
          response_id: The response, in the same thread, that produced it.
          copy_key: What this row has in common with its copies in other threads.
          source_id: The source that this was read from.
          path: The file that the call names, or the first that it changed.
          command: The shell command, without the login shell around it.
          text: The message, or for a tool call a short description.
          form: 'Of a prompt that is not a plain one: queued (typed during a turn), channel, plan (an accepted one), refusal, approval, answer, shell or command. The last five do not count in `prompts`. Of a message: plan or question. Of a notice: hook, or agent for another agent''s words.'
      item_blobs:
        description: The whole input, output and diff of each tool call, as plain text.
        columns:
          item_id: The tool call.
          input: The call's arguments.
          diff: The diff of all the files that the call changed.
          output: The call's result, without terminal colours or base64. Null while it is in archived_outputs.
      file_touches:
        description: One row per file that a tool call read or wrote.
        columns:
          item_id: The tool call.
          path: The file.
          access: read or write.
          thread_id: The thread it belongs to.
          ts: When it happened (UTC).
          lines_added: Lines added.
          lines_deleted: Lines deleted.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
      git_refs:
        description: Commits and pull requests that a thread made or linked.
        facets:
        - kind
        - repo
        sort_desc: ts
        columns:
          ref_id: The thread's id, a colon and an id within the thread.
          thread_id: The thread it belongs to.
          item_id: The tool call that printed it.
          ts: When it happened (UTC).
          kind: commit or pull_request.
          sha: The commit's hash, as printed.
          branch: The commit's branch.
          number: The pull request's number.
          url: The pull request's address.
          repo: The repository, as owner/name.
          copy_key: What this row has in common with its copies in other threads.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
      token_counts:
        description: Samples of the agent's running counters and rate limits. They are cumulative, so never sum them.
        columns:
          thread_id: The thread it belongs to.
          sample_id: The sample's id within the thread.
          turn_id: The turn it belongs to.
          ts: When it happened (UTC).
          total_input_tokens: The agent's running total of input tokens.
          total_output_tokens: The agent's running total of output tokens.
          context_tokens: Tokens in the context at that moment.
          context_window: The size of the model's context window, in tokens.
          limit_id: The rate limit that the sample reports on.
          primary_window_minutes: The length of the primary limit's window.
          primary_used_percent: How much of the primary limit was used.
          secondary_window_minutes: The length of the secondary limit's window.
          secondary_used_percent: How much of the secondary limit was used.
          limit_reached: The kind of limit that was reached, if any.
          credit_balance: Credits left on the account.
          plan: The subscription plan.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          primary_resets_at: When the primary limit's window ends (UTC).
          secondary_resets_at: When the secondary limit's window ends (UTC).
      limit_samples:
        description: The rate limits that an agent showed to `agent-history statusline`, since its transcripts have none.
        columns:
          thread_id: The thread that was open. Its transcript may not have been read.
          ts: When they were shown (UTC).
          primary_window_minutes: The length of the primary limit's window.
          primary_used_percent: How much of the primary limit was used.
          primary_resets_at: When the primary limit's window ends (UTC).
          secondary_window_minutes: The length of the secondary limit's window.
          secondary_used_percent: How much of the secondary limit was used.
          secondary_resets_at: When the secondary limit's window ends (UTC).
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
      events:
        description: Things that happened to a thread other than messages and calls.
        facets:
        - kind
        columns:
          event_id: The thread's id, a colon and an id within the thread.
          thread_id: The thread it belongs to.
          turn_id: The turn it belongs to.
          ts: When it happened (UTC).
          kind: compaction, interrupt, api_error, cost_snapshot, undo or counter_decrease.
          cause: What brought it about, such as a compaction's trigger or an error's type.
          tokens_before: Tokens before a compaction or a counter's decrease.
          tokens_after: Tokens after a compaction or a counter's decrease.
          usd: For a cost snapshot, the agent's own running total in dollars.
          since: For a cost snapshot, when that total started (UTC).
          from_position: For an undo, the first turns.position undone.
          to_position: For an undo, the last turns.position undone. Null means all up to that time.
          copy_key: What this row has in common with its copies in other threads.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          message: The agent's own words.
      logs:
        description: Warnings and errors from the agent's own log.
        facets:
        - level
        columns:
          log_id: The log row's id.
          thread_id: The thread it concerns, if any.
          ts: When it happened (UTC).
          level: Its severity.
          target: The part of the agent that logged it.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          message: The logged text.
      request_shapes:
        description: Each distinct set of tools and system prompt sent to a model, by names and sizes only.
        columns:
          shape_id: A hash that identifies the shape.
          tool_count: Tools offered.
          tools_chars: Characters of tool definitions.
          system_chars: Characters of system prompt.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          tool_names: The names of the tools offered.
          tool_sizes: By name, as JSON, the characters of each definition that the model reads. A deferred one is left out.
      fork_edges:
        description: Each thread's link to its parent, with the evidence for it.
        facets:
        - kind
        - evidence
        - ambiguous
        columns:
          child_thread_id: The thread that descends.
          parent_thread_id: The thread it descends from.
          kind: How it descends from its parent (subagent, fork or continued).
          evidence: What in the files shows the link.
          ambiguous: 1 if only shared rows show the link, so that its direction is inferred.
          shared_rows: Turns, responses and events that both threads hold.
          source_id: The source that this was read from.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
      commits:
        description: The commits of the projects' repositories since their first session, without merges. No author is stored.
        label_column: subject
        facets:
        - project
        - state
        sort_desc: authored_at
        columns:
          sha: The commit's whole hash.
          subject: The first line of its message, if a session is linked to it.
          project: The project of the sessions that worked in its repository.
          authored_at: When it was first made (UTC). A rebase keeps this.
          committed_at: When it was last rewritten (UTC).
          state: main (on the default branch), branch (only on others) or gone (amended, rebased or deleted).
          pull_request: The number of the pull request that merged it.
          files_changed: Files that it changed.
          lines_added: Lines added, without those of files that were skipped.
          lines_deleted: Lines deleted, without those of files that were skipped.
          git_folder: The machine's id and the git directory that it was read from.
      commit_links:
        description: One row for each turn behind a commit. The row with rank 1 names the session that made it.
        facets:
        - evidence
        columns:
          sha: The commit.
          thread_id: The thread it belongs to.
          turn_id: The turn that wrote its lines, or made it.
          rank: Its place among the commit's links, from 1.
          evidence: hash (the turn printed it), command (it ran git commit with this subject), lines (it wrote some of them) or files (it edited them just before).
          lines_matched: The commit's added and deleted lines that this turn's edits explain.
          lines_added: The added ones among lines_matched.
          strength: The weight of all its session's evidence, by which links are ranked.
          ts: When the turn last worked on the commit (UTC).
      coverage:
        description: How much of each file of a store was understood.
        facets:
        - format
        - modelled
        columns:
          source_id: The source that this was read from.
          path: The file's path within its source.
          format: The format it was recognised as.
          lines: Lines or records read.
          bad_lines: Lines that could not be read.
          bad_positions: The line number, byte offset and problem of the first bad lines, as JSON.
          unknown_types: Counts of unknown record types by name, as JSON.
          modelled: 1 if it was turned into rows, 0 if it was only counted.
          reason: Why it was not modelled.
          last_at: The latest time in the file (UTC).
          store_version: For a database, its own schema version.
          known_store_version: The newest such version that the reader knows.
          ignored_records: Counts of the records that were left out, by type and reason, as JSON.
          unaccounted_records: Counts by type of the other records with text or usage that gave no row, as JSON.
          threads_present: For a store that deletes threads, the ids that it still has, as JSON.
      ingest_runs:
        description: The last 2,000 syncs.
        sort_desc: run_id
        columns:
          run_id: The run's number.
          started_at: When it started (UTC).
          finished_at: When it finished (UTC).
          duration_ms: Milliseconds from its start to its end.
          mode: The kind of sync, such as full.
          sources: Sources looked at.
          units_found: Files found.
          units_read: Files read.
          units_failed: Files that could not be read.
          units_gone: Files that had vanished.
          bytes_read: Bytes read.
          threads_changed: Threads added or changed.
          ingester_version: The release of agent-history that synced.
      prices:
        description: The known rates by model, before the config file's overrides.
        sort: model
        columns:
          model: The model, as its maker names it.
          source: Where the rate came from.
          input: Dollars per million uncached input tokens.
          output: Dollars per million output tokens.
          cache_read: Dollars per million tokens read from the cache.
          cache_write: Dollars per million tokens written to the five-minute cache.
          cache_write_1h: Dollars per million tokens written to the one-hour cache.
          long_context_above: Above this many input tokens, the whole response takes the long prices.
          long_input: The input price of a long response.
          long_output: The output price of a long response.
          long_cache_read: The cache_read price of a long response.
          long_cache_write: The cache_write price of a long response.
          long_cache_write_1h: The cache_write_1h price of a long response.
          fast_multiplier: Multiplies token costs at fast speed.
          priority_multiplier: Multiplies token costs in the priority tier.
          flex_multiplier: Multiplies token costs in the flex tier.
          batch_multiplier: Multiplies token costs in the batch tier.
          us_multiplier: Multiplies token costs with US-only inference.
          web_search: Dollars per web search.
          context_window: The most input tokens that the model accepts.
          pricing_version: The date and hash of the rates in force.
      past_prices:
        description: Rates that have since changed. A response takes the first one that had not ended on its day.
        sort: model
        columns:
          model: The model, as its maker names it.
          source: Where the rate came from.
          input: Dollars per million uncached input tokens.
          output: Dollars per million output tokens.
          cache_read: Dollars per million tokens read from the cache.
          cache_write: Dollars per million tokens written to the five-minute cache.
          cache_write_1h: Dollars per million tokens written to the one-hour cache.
          long_context_above: Above this many input tokens, the whole response takes the long prices.
          long_input: The input price of a long response.
          long_output: The output price of a long response.
          long_cache_read: The cache_read price of a long response.
          long_cache_write: The cache_write price of a long response.
          long_cache_write_1h: The cache_write_1h price of a long response.
          fast_multiplier: Multiplies token costs at fast speed.
          priority_multiplier: Multiplies token costs in the priority tier.
          flex_multiplier: Multiplies token costs in the flex tier.
          batch_multiplier: Multiplies token costs in the batch tier.
          us_multiplier: Multiplies token costs with US-only inference.
          web_search: Dollars per web search.
          context_window: The most input tokens that the model accepts.
          until: The first day (UTC) on which it no longer held.
      model_rates:
        description: The usual rates in force for each model name in the history, overrides included.
        hidden: true
        columns:
          model: The model, as the agent names it.
          priced_as: The model whose rate applies. Null when unpriced.
          source: Where the rate came from.
          input: Dollars per million uncached input tokens.
          output: Dollars per million output tokens.
          cache_read: Dollars per million tokens read from the cache.
          cache_write: Dollars per million tokens written to the five-minute cache.
          cache_write_1h: Dollars per million tokens written to the one-hour cache.
          context_window: The most input tokens that the model accepts.
      session_totals:
        description: The stored rows behind the sessions view.
        hidden: true
        columns:
          lineage_id: The first thread of the session.
          title: The first thread's title.
          runtime: The agent that wrote the history, such as claude or codex.
          project: The repository, else the checkout's name, unless the config file names it.
          git_branch: The first thread's git branch.
          model: The model that the first thread used most.
          started_at: When it started (UTC).
          updated_at: When it was last active (UTC).
          usd: Dollars at API list prices. Null when unpriced.
          prompts: Prompts that a person wrote.
          tool_calls: The model's tool calls, without those nested in a script.
          tool_errors: Those of the tool calls that ended failed, denied or aborted.
          thread_count: Threads in the session.
          subagent_count: Threads that are sub-agents.
          depth: The greatest lineage_depth of its threads.
          turn_count: Turns, without copied ones.
          response_count: Billed API responses.
          unpriced_responses: Responses with no known rate or usage, which usd leaves out.
          input_tokens: All input tokens, cache reads and writes included.
          cached_input_tokens: Input tokens read from the cache.
          cache_write_input_tokens: Input tokens written to the cache, in either tier.
          cache_write_1h_input_tokens: The part of the cache writes that went to the one-hour tier.
          output_tokens: All output tokens, reasoning included.
          reasoning_output_tokens: The part of the output spent on reasoning.
          active_ms: Milliseconds of work, without gaps over 30 minutes. Sub-agents' time is not added.
          source_gone: 1 if the files of all its threads have vanished.
          source_id: The source that this was read from.
          missing_output_tokens: An estimate of the output that the agent failed to count. Null if none.
          missing_usd: What missing_output_tokens would add to usd.
      usage_totals:
        description: usage_events summed by thread, quarter hour, model, basis, reasoning effort and branch.
        hidden: true
        columns:
          thread_id: The thread it belongs to.
          ts: The start of the quarter hour (UTC).
          model: The model, as the agent names it.
          basis: record (its own usage), counter (from a running total), turn (one row for all the calls of a turn), estimate (the agent rounded or guessed it) or side_request (no assistant line, as in a compaction).
          reasoning_effort: The reasoning effort asked for.
          response_count: Billed API responses.
          unpriced_responses: Responses with no known rate or usage, which usd leaves out.
          input_tokens: All input tokens, cache reads and writes included.
          cached_input_tokens: Input tokens read from the cache.
          cache_write_input_tokens: Input tokens written to the cache, in either tier.
          cache_write_1h_input_tokens: The part of the cache writes that went to the one-hour tier.
          output_tokens: All output tokens, reasoning included.
          reasoning_output_tokens: The part of the output spent on reasoning.
          usd: Dollars at API list prices. Null when unpriced.
          git_branch: The git branch that was checked out when it was made.
          missing_output_tokens: An estimate of the output that the agent failed to count. Null if none.
          missing_usd: What missing_output_tokens would add to usd.
      call_totals:
        description: The tool calls of a thread that made many, summed by tool and program. Other threads have no rows here.
        hidden: true
        columns:
          thread_id: The thread it belongs to.
          tool: The tool, as the agent names it.
          mcp_server: The MCP server that provides the tool.
          skill: The skill that was invoked.
          action: What the call does (read, edit, run, search, web, delegate, wait, plan, skill, mcp or other).
          command_program: The command's main program, without wrappers such as sudo.
          first_at: The time of the first (UTC). Null if one of them has no time.
          last_at: The time of the last (UTC).
          calls: How many calls.
          commands: 'How many of them ran a shell command: all or none.'
          repeats: How many ran the very same command again within one turn.
          finished: How many have ended.
          errors: How many failed, were denied or were aborted.
          truncated: How many outputs the model was shown only in part.
          total_ms: Their summed duration, in milliseconds.
          durations: The duration of each, in milliseconds, separated by commas.
      command_totals:
        description: The shell commands of a thread that made many calls, by turn and outcome. Other threads have no rows here.
        hidden: true
        columns:
          thread_id: The thread it belongs to.
          turn_id: The turn it belongs to.
          status: How the call ended (ok, failed, denied or aborted), or running if it has no result.
          exit_code: The command's exit status.
          first_at: The time of the first (UTC). Null if one of them has no time.
          last_at: The time of the last (UTC).
          commands: How many commands.
          with_reported_duration: How many of them the agent timed itself.
          zero_duration: How many of them it timed at zero.
      step_totals:
        description: The responses of a thread that had many, by model, branch, action and place. Others have no rows here.
        hidden: true
        columns:
          thread_id: The thread it belongs to.
          model: The model, as the agent names it.
          git_branch: The git branch that was checked out when it was made.
          action: The action of its first tool call, passing over planning. talk if it made none.
          is_start: 1 if no response came before them.
          from_position: Their range of `turn_position` starts here. 0 if unknown, null for side requests and whole turns.
          first_at: The time of the first (UTC). Null if one of them has no time.
          last_at: The time of the last (UTC).
          responses: How many responses.
          priced: How many of them have a price.
          usd: Dollars at API list prices. Null when unpriced.
          missing_usd: What missing_output_tokens would add to usd.
          input_tokens: All input tokens, cache reads and writes included.
          cached_input_tokens: Input tokens read from the cache.
          output_tokens: All output tokens, reasoning included.
          with_input: How many of them counted their input.
          uncached_tokens: The input that was not read from the cache, where both were counted.
          with_uncached: How many of them counted both.
          growth_tokens: How much the input grew over that of the response before, where it did not shrink.
          with_growth: For how many of them it did not shrink.
      settings:
        description: Facts about this file, such as the version of its prices.
        hidden: true
        columns:
          key: The setting's name.
          value: Its value.
      sightings:
        description: What each file says about a thread. A row of threads is worked out from these.
        hidden: true
        columns:
          thread_id: The thread, or an anchor of it.
          source_id: The source that this was read from.
          path: The file's path within its source.
          holds: 1 if the file holds the thread's content, 0 if it only mentions the thread.
          title: The title that the file gives.
          title_source: The kind of title (custom, generated or summary).
          cwd: The working directory.
          repo: The repository, as owner/name.
          git_branch: The git branch it worked on.
          runtime_version: The release of the agent.
          originator: The client or entry point that started the agent.
          role: A sub-agent's type or role.
          archived: 1 if it was archived in the agent.
          opened_at: When the transcript was opened (UTC).
          last_at: The latest time in the file (UTC).
          listed_turns: Turns according to the agent's own index, as a cross-check.
          listed_tokens: Tokens according to the agent's own index, as a cross-check.
          runtime: The thread's agent, where that is not the source's own.
          stand_in: Above 0, the file tells of the thread at second hand, and counts only while none with a lower number does.
          origin: 'Where it came from: file, database, server, or copied-context for another thread''s history, which totals and search leave out.'
          deleted: 1 if the file is still there, but no longer has the thread.
      anchors:
        description: Other names by which a file can refer to a thread.
        hidden: true
        columns:
          thread_id: The thread it belongs to.
          anchor: The other name.
          position: Its place in the thread. A later anchor's title wins.
      lineage_claims:
        description: All the evidence of descent that was found. fork_edges is worked out from it.
        hidden: true
        columns:
          thread_id: The thread that descends.
          parent_thread_id: The thread it descends from.
          evidence: What in the files shows the link.
          kind: How it descends from its parent (subagent, fork or continued).
          certainty: stated (the parent), traced (the nearest ancestor with a trace), ancestor (any) or hint (only if rows are shared).
          position: Of equal evidence, the highest position is the nearest ancestor.
      archived_outputs:
        description: The calls whose output `keep_tool_text` has moved from item_blobs to the archive.
        hidden: true
        columns:
          item_id: The call.
          thread_id: Its thread.
          piece: The hash that names the file in which the output is.
          piece_outputs: How many outputs that file holds.
      folders:
        description: The repository of each working folder, kept once known.
        hidden: true
        columns:
          host_id: The machine's id, minted once or taken from AGENT_HISTORY_HOST_ID.
          folder: The working directory, with a worktree folded into its main checkout.
          repo: The repository, as owner/name.
          evidence: 'How it is known: git, origin (the transcript) or pull request.'
      checkouts:
        description: The git repository of each folder that sessions worked in, and how far it has been linked.
        hidden: true
        columns:
          folder: The top of a checkout on this machine.
          git_folder: The git directory that all the repository's worktrees share.
          stamp: When its branches had last changed, as of the last link.
          last_item: The greatest items.id at that time.
      ingest_ledger:
        description: How far each file has been read, so that a sync reads only what is new.
        hidden: true
        columns:
          source_id: The source that this was read from.
          path: The file's path within its source.
          state: How the last reading left it, such as read, counted or gone.
          size: Its size in bytes when last read.
          mtime_ns: Its modification time when last read, in nanoseconds.
          reader_version: The version of the reader that read it. Another version reads it again.
          rewritten: 1 if it was ever changed other than by appending.
          archived: Whether the archive has the file as it was last read.
          side_files: The sizes of the other files read with it, as JSON.
          watermark: The byte offset from which reading resumes.
          hashed_bytes: Bytes that prefix_hash covers.
          prefix_hash: The hash of each megabyte, one after another.
          checkpoint: The reader's state at the watermark.
