-- title: Files with damaged lines
-- kind: info
-- about: Files with lines that could not be read, and where the first of them are. The rest of each file was read.
-- fix: Nothing, if the agent crashed while writing. Otherwise restore the file from a backup and sync.

select provenance.root, coverage.path, coverage.lines, coverage.bad_lines, coverage.bad_positions
from coverage
join provenance on provenance.source_id = coverage.source_id
where coverage.bad_lines > 0
order by coverage.bad_lines desc, coverage.source_id, coverage.path
