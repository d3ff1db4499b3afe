"""Model files, the device, and the path from a photograph to its prediction."""

import os

# Without huge pages, page faults take a third of the network's time on Linux.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
