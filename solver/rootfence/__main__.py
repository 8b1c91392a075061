"""`python -m rootfence`."""

import sys

from rootfence.cli import program

sys.exit(program())
