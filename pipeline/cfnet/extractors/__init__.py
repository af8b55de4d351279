"""From clips to features: a file for each extractor, and the backbones that they wrap."""
