"""How work runs on a machine: devices, workers, progress, and the folders of the cache."""
