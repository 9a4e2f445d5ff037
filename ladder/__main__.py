import sys

from ladder.cli.main import main

sys.exit(main())
