"""What the bundled program runs."""

import os
import sys

from dtviewer.cli import main
from dtviewer.data.options import READER_PROCESS_FLAG
from dtviewer.directories import get_cache_directory

if sys.argv[1:] == [READER_PROCESS_FLAG]:
    from dtviewer.data.readers.binary.process import serve_request

    serve_request()
    sys.exit()

# matplotlib's list of fonts is kept between starts, and apart from that of any other copy of matplotlib.
os.environ["MPLCONFIGDIR"] = str(get_cache_directory() / "matplotlib")
sys.exit(main())
