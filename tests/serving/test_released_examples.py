"""The Python examples that each release's docs showed, as they showed them."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import c4league
from c4league.runtime import frameworks
from tests.released.support import RELEASES
from tests.support import ROOT

EXAMPLES = [
    pytest.param(page, code, id=f"{release}-{page}")
    for release in RELEASES
    for page, code in re.findall(
        r"## (\S+)\s+```python\n(.*?)```",
        (ROOT / "tests" / "released" / f"{release}.md").read_text(),
        re.DOTALL,
    )
]
# From the names that an example leaves, and its last value.
HOLDS = {
    "README": lambda _, column: column in range(1, 8),
    "agents": lambda names, last: last == (names["reply"].column, names["reply"].value),
    "members": lambda names, _: names["action"] in range(7),
    "service": lambda _, rewards: rewards == [[1, -1]],
    "exporting": lambda names, _: names["logits"].argmax() == 3,
    "importing": lambda *_: Path("net.onnx").stat().st_size > 0,
    "own-network": lambda names, _: names["Net"]()(torch.zeros(2, 6, 7))[0].shape == (2, 7),
    "perfect-play": lambda _, outcome: outcome == "loss",
    "solver": lambda _, outcomes: outcomes == [-1, -1, 0, 1, 0, -1, -1],
    "library": lambda names, _: (
        ("game" in names and names["game"].status == "second_wins")
        or ("result" in names and names["result"].games == 20)
        or np.isin(names.get("rewards", names.get("reward")), (-1, 0, 1)).all()
    ),
}


@pytest.mark.parametrize(("page", "code"), EXAMPLES)
def test_it_still_runs(page, code, cli, client):
    Path("checkpoints").mkdir()  # As in a clone.
    frameworks.import_rllib()
    if page == "exporting":
        cli("export", "best", "--format", "onnx", "--out", "best.onnx")
    code = code.replace("/absolute/path/to", str(ROOT))
    *statements, last = ast.parse(code.replace("http://127.0.0.1:8000", str(client.base_url))).body
    names = {"c4league": c4league, "torch": torch, "net": torch.nn.Flatten()}
    names["observation"] = np.repeat(np.float32([0, 0, 1]), 42)

    exec(ast.unparse(statements), names)
    value = (eval if isinstance(last, ast.Expr) else exec)(ast.unparse(last), names)

    assert HOLDS[page](names, value)
