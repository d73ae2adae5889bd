"""DiffSinger's `scripts/binarize.py`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voxmill.errors import UsageError
from voxmill.formats.diffsinger.inheritance import load_chain
from voxmill.pipeline.prepare import Progress, run
from voxmill.report.account import Report
from voxmill.targets.diffsinger.target import DiffSinger


class _Binarizer(DiffSinger):
    writes_config = False


def binarize(config: Path, options: Mapping[str, Any], progress: Progress) -> Report:
    """Write to the config's `binary_data_dir`, over whatever is there, as the original does."""
    out = load_chain(config).settings.get("binary_data_dir")
    if not out:
        raise UsageError(f"{config} has no binary_data_dir. Set it to the output folder.")
    overrides = {"config": config, "force": True}
    return run("diffsinger", _Binarizer, (), str(out), {**options, **overrides}, progress)
