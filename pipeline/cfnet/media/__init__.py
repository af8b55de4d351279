"""Recordings: probing, frames, samples, loudness and faces. Nothing here knows of corpora."""
