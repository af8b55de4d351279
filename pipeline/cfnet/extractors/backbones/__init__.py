"""Frozen pretrained models: fetching and pinning them, and the built-in encoders."""
