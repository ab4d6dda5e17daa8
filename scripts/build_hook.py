"""Packs what `checkpoints/bundled.json` lists, and not the members that a user has added there."""

import json
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundledLeague(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # A clone reads them where they are.
            return
        folder = Path(self.root) / "checkpoints"
        target = "c4league/bundled" if self.target_name == "wheel" else "checkpoints"
        for name in ["bundled.json", *json.loads((folder / "bundled.json").read_text())["paths"]]:
            build_data["force_include"][str(folder / name)] = f"{target}/{name}"
