create table archived_outputs (
  item_id text primary key,
  thread_id text not null,
  piece text not null,
  piece_outputs integer not null
) without rowid;
create index archived_outputs_thread on archived_outputs (thread_id);

-- A call that is read again, merged in or forgotten takes its place in the archive with it.
create trigger item_blobs_deleted after delete on item_blobs begin
  delete from archived_outputs where item_id = old.item_id;
end;
