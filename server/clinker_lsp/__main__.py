import sys

from clinker_lsp.cli.main import main

sys.exit(main())
