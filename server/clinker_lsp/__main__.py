import sys

from clinker_lsp.cli.main import start

sys.exit(start())
