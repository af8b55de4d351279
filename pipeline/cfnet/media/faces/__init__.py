"""Following one person's face: find all faces in shards of time, link them into people, choose, crop."""
