"""Deploy every function to a TabPy that is already running. See --help."""

import sys

from tabpy_visstat.cli import main

if __name__ == "__main__":
    sys.exit(main(["deploy", *sys.argv[1:]]))
