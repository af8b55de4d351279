"""The offline page in which a study is coded and reviewed."""
