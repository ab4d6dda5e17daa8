"""From a checked run to its closing words."""

import contextlib
import importlib
import json
import sys
from typing import Any

from rich.console import Console

from c4league.errors import BadRequest
from c4league.runtime import frameworks
from c4train.runs.progress import Line, progress_table
from c4train.runs.run import Run
from c4train.runs.stopping import interrupt, on_stop_signal, outliving_readers


@on_stop_signal(interrupt)  # While there is nothing to save yet, or nothing more.
@outliving_readers()
def launch(run: Run[Any], as_json: bool) -> Line:
    """Returns the last line of metrics."""
    if run.settings.gpus and run.settings.address is None:
        require_gpu(run.framework)
    members: list[str] = []
    last: Line = {}
    console = Console(stderr=as_json)
    with run.claim(), progress_table(run.columns(), run.remarks, console) as show:

        def note(line: Line) -> None:
            members.extend(filter(None, [line.get("published")]))
            last.update(line)
            show(line)

        from c4train.runs.trial import train

        run.begin()
        # Ray prints there when a process dies.
        with contextlib.redirect_stdout(sys.stderr) if as_json else contextlib.nullcontext():
            train(run, note)

    checkpoint = str(run.folder.latest_checkpoint()[0])
    if as_json:
        print(json.dumps({"name": run.name, "members": members, "checkpoint": checkpoint} | last))
    elif members:
        print(f"Published {members[-1]}. Try: c4league move 44 --agent {members[-1]}")
    else:
        print(f"The last checkpoint is {checkpoint}")
    return last


def require_gpu(framework: str) -> None:
    if framework == "torch":
        found = importlib.import_module("torch").cuda.is_available()
    else:
        frameworks.set_environment(tensorflow=True)
        found = importlib.import_module("tensorflow").config.list_physical_devices("GPU")
    if not found:
        raise BadRequest(f"--gpus needs a GPU that {framework} can use, and none was found")
