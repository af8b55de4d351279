"""How work runs on a machine: devices, workers, the cache, and the runner of all extraction."""
