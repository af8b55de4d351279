"""Predictions, scores, baselines and the report."""
