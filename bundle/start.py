"""What both of the bundle's programs run."""

import runpy
import sys

from vesselgui.cli import main

if sys.argv[1:3] == ["-P", "-m"]:  # fine-tuning starts its process as if this were Python
    runpy.run_module(sys.argv[3], run_name="__main__")
else:
    main(prog_name="vesselgui")
