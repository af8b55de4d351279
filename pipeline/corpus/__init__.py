"""One reader per corpus layout, all feeding one validated manifest."""
