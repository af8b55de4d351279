"""From a folder in a known layout to one validated manifest of clips, with their splits."""
