"""One script per DVC stage. Each also runs alone: `python -m stages.<name>`."""
