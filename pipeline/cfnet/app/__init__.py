"""What users call: the commands, the Python API, the stages' frame and the review page."""
