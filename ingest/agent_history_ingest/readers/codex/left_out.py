"""Every kind of line that may give no row, and why. The names are those of Codex's `rollout/src/policy.rs`."""

_BY_REASON = {
    "a copy of another line": {
        "": "inter_agent_communication",
        "event_msg/": """agent_message agent_reasoning agent_reasoning_raw_content context_compacted web_search_end
            exec_command_end view_image_tool_call image_generation_end patch_apply_end mcp_tool_call_end
            sub_agent_activity collab_agent_spawn_end collab_waiting_end collab_close_end collab_resume_end
            collab_agent_interaction_end dynamic_tool_call_request dynamic_tool_call_response raw_response_item
            raw_response_completed plan_update request_user_input turn_diff terminal_interaction
            entered_review_mode exited_review_mode""",
        "item/": """AgentMessage Reasoning Plan HookPrompt ContextCompaction CommandExecution FileChange McpToolCall
            WebSearch SubAgentActivity CollabAgentToolCall DynamicToolCall ImageView ImageGeneration Extension
            Sleep EnteredReviewMode ExitedReviewMode""",
    },
    "progress of work whose end is stored": {
        "event_msg/": """item_started agent_message_content_delta plan_delta reasoning_content_delta
            reasoning_raw_content_delta agent_reasoning_section_break exec_command_begin exec_command_output_delta
            mcp_tool_call_begin patch_apply_begin patch_apply_updated web_search_begin image_generation_begin
            collab_agent_spawn_begin collab_agent_interaction_begin collab_waiting_begin collab_close_begin
            collab_resume_begin exec_approval_request apply_patch_approval_request request_permissions
            elicitation_request guardian_assessment hook_started hook_completed""",
    },
    "settings, instructions or state of the program": {
        "": """session_meta turn_context world_state inter_agent_communication_metadata security_risk_score
            realtime_item""",
        "response_item/": "additional_tools compaction_trigger ghost_snapshot",
        "event_msg/": """thread_settings_applied thread_goal_updated thread_name_updated undo_completed undo_started
            session_configured mcp_startup_update mcp_startup_complete shutdown_complete safety_buffering
            model_reroute model_verification turn_moderation_metadata realtime_conversation_started
            realtime_conversation_sdp realtime_conversation_realtime realtime_conversation_closed
            realtime_conversation_list_voices_response""",
    },
    "encrypted": {"response_item/": "compaction context_compaction"},
}
REASONS = {
    prefix + name: reason
    for reason, groups in _BY_REASON.items()
    for prefix, names in groups.items()
    for name in names.split()
}
