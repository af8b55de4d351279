"""One script for each DVC stage. Each also runs alone: `python -m stages.<name>`."""

import sys
from pathlib import Path

# A clone's stages run the library beside them, and so a queued experiment runs its snapshot of it.
SOURCE_ROOT = Path(__file__).resolve().parents[1] / "pipeline"
if (SOURCE_ROOT / "cfnet").is_dir():
    sys.path.insert(0, str(SOURCE_ROOT))

try:
    from cfnet import check_stages
    from cfnet.runtime.process import tune_process
except ImportError as error:
    sys.exit(f"error: {error}. Activate this study's environment, or run `pip install -r requirements.txt`.")

tune_process()
check_stages()
