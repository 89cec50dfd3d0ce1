alter table request_shapes add column tool_sizes text;
create index items_plans on items (thread_id, seq) where action = 'plan';
