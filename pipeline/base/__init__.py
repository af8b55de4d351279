"""Settings and file schemas, which every other group builds on."""
