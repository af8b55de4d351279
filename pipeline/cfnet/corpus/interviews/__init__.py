"""Whole interviews, as clips: one for each of the participant's turns, labelled by the coders' marks."""
