"""What every call shares: declarations, wire values to arrays, results to marks or tables."""
