"""Runs the copy of mlir-lens in libs/.

The extension starts this with `-I -S`, so the import path holds the standard library and nothing else:
not the opened folder, not PYTHONPATH, not the interpreter's own packages.
"""

import os
import sys

sys.path.append(os.path.join(os.path.dirname(__file__), "libs"))

# A worker process that is spawned, as on macOS and Windows, imports this file again.
if __name__ == "__main__":
    from mlir_lens.cli.main import main

    sys.exit(main())
