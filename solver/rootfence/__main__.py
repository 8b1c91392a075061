"""`python -m rootfence`."""

import sys

from rootfence.cli import main

sys.exit(main())
