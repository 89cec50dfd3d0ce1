-- A second index, of what was said and thought. It holds the stems of words, so that one form finds another.
create virtual table prose_fts using fts5 (
  text, parts, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);

insert into prose_fts (rowid, text, parts)
select id, text, parts(text) from items
where origin <> 'copied-context' and kind in ('prompt', 'brief', 'message', 'unknown', 'reasoning')
order by id;
