"""Per-clip extraction through the cache, and the tables that it fills."""
