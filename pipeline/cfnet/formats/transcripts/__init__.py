"""Who said what, and when, from the files of meeting programs, transcribers and diarisers."""
