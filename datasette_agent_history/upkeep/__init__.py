"""Keeping a history current and tidy: refreshing, forgetting, the service, the hook and notices."""
