import sys

from c4league.cli import main

sys.exit(main())
