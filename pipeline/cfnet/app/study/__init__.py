"""Looking after a study: making, upgrading and cleaning it, and forgetting a speaker."""
