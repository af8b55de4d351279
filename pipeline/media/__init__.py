"""Recordings to frames, samples and face crops."""
