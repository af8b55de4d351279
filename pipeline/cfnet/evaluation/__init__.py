"""Measuring a model: scores, intervals, baselines, comparisons and the report."""
