"""Arrays in, named results out. Nothing here knows Tableau, TabPy or JSON; NaN means null."""
