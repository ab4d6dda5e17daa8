"""Writing a command's results to every place that has room, and naming the others afterwards."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from c4league.errors import NotSaved
from c4league.runtime.files import file_and_cause, require_not_input, require_writable

if TYPE_CHECKING:
    from c4league.agents.kinds import AgentSpec


def require_output(
    path: Path, flag: str, inputs: Iterable[Path], agents: Sequence["AgentSpec"]
) -> None:
    """Refuse a file that can't be written, or that would harm an input or an agent's own files."""
    from c4league.league.contents import BUNDLED_FOLDER, MANIFEST

    require_writable(path, flag)
    members = [agent.member.folder for agent in agents if agent.member]
    bots = [agent.path for agent in agents if hasattr(agent, "path")]
    require_not_input(path, flag, [*inputs, *members, *bots, BUNDLED_FOLDER / MANIFEST])


@contextlib.contextmanager
def failures_last() -> Iterator[Callable[[], contextlib.AbstractContextManager[None]]]:
    """Yields a guard to put around each write. What the guards catch is raised at the end."""
    failures: dict[str, list[OSError]] = {}

    @contextlib.contextmanager
    def saving() -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:  # Piped to `head`, say, which has had all that it wants.
            pass
        except OSError as error:
            failures.setdefault(str(Path(error.filename or "").parent), []).append(error)

    yield saving
    if failures:
        raise NotSaved("; ".join(map(_summary, failures.values())))


def _summary(errors: list[OSError]) -> str:
    """For one folder, where a tournament may fail to write hundreds of files."""
    more = f" (nor {len(errors) - 1} more in that folder)" if errors[1:] else ""
    return f"can't write {file_and_cause(errors[0])}{more}"
