"""The only package that imports TabPy: the tuned server, and its deploy and check clients."""
