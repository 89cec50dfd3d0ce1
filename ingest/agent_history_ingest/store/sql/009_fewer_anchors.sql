-- It was as large as the table, and every batch wrote to all of its pages.
drop index anchors_anchor;
