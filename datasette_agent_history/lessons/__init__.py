"""What a history teaches: recurring errors, the playbook and a session's diary."""
