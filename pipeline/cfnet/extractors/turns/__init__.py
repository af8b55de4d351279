"""Who speaks when in an interview, from its sound, where no transcript says so."""
