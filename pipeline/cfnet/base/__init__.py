"""Params, table schemas, errors and files, which every other group builds on."""
