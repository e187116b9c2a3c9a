import json
from pathlib import Path

from sassline.reader import read_launches
from sassline.results import analyse_launch, document
from sassline.user_settings import load_settings


def command(files: list[Path]) -> None:
    """Analyse saved reports."""
    settings = load_settings()
    kernels = [analyse_launch(launch) for path in files for launch in read_launches(path, settings)]
    print(json.dumps(document(kernels), indent=1, allow_nan=False))
