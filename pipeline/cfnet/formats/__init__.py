"""Other programs' files, read and written: spreadsheets, ELAN, Praat and transcripts."""
