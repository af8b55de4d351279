"""Prediction on new recordings, and the command line."""
