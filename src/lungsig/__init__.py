"""Find lung-cancer gene signatures, validate them without leaks, and serve the winners."""
