"""Programs that call rowmatch from other languages, check its answers and time it."""
