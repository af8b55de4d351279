"""Other programs' files, read and written: spreadsheets, ELAN and Praat."""
