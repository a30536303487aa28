"""`visstat run`: a function on a CSV file, with no server."""
