"""The kit that readers are made of. They reach it through `reader_api`."""
