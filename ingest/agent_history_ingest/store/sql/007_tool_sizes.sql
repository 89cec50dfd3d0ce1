alter table request_shapes add column tool_sizes text;
