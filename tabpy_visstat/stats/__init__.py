"""Arrays in, named results out. Nothing here knows Tableau, TabPy or JSON; NaN means null."""

import numpy as np

# glibc keeps freed memory for reuse only up to the size of the largest block that was ever freed,
# if under 32 MB. Without this, each temporary array of a call is paged in afresh, which is slow.
np.empty(31 << 20, np.uint8)
