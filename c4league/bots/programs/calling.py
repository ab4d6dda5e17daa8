"""Calling a bot's function as Kaggle does, and reading its answer or its exception."""

import contextlib
import inspect
import operator
import traceback
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Any

LONGEST_ERROR, LONGEST_TRACEBACK = 300, 4000
_HERE = str(Path(__file__).parent)


class Fields(dict[str, Any]):
    """Read as keys or as attributes, as Kaggle's observation and configuration are."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.__dict__ = self

    def __reduce__(self) -> tuple[Any, ...]:
        return Fields, (dict(self),)  # A copy's keys and attributes must be one thing too.


class NoBot(Exception):
    """The file ran, but has nothing to call."""


class Bot:
    """One function of a file. What only works here, and not on Kaggle, goes to `warn`."""

    def __init__(
        self, names: dict[str, Any], chosen: str | None, warn: Callable[[str], None]
    ) -> None:
        callables = [name for name, value in names.items() if callable(value)]
        if not callables:
            raise NoBot("it defines no function, such as agent(observation, configuration)")
        self.name, self.has_agent = chosen or callables[-1], "agent" in callables
        if self.name not in callables:
            raise NoBot(f"it has no function {self.name}, but has {', '.join(callables[-8:])}")
        self._function, self._warn = names[self.name], warn
        if chosen == "agent" and self._function is not names[callables[-1]]:
            warn(f"Kaggle calls the last callable, {callables[-1]}; put agent last")
        # Kaggle counts the names in the code itself, and so sees through no decorator or `self`.
        code = getattr(self._function, "__code__", None)
        self._kaggles = self._fitting = min(2, getattr(code, "co_argcount", 2))
        if (fitting := arguments_taken(self._function, (2, 1, 0))) is not None:
            self._fitting = fitting
        elif arguments_taken(self._function, (self._kaggles,), follow_wrapped=False) is None:
            which = self.name if chosen else f"its last callable, {self.name},"
            raise NoBot(
                f"{which} doesn't take (observation, configuration); name the bot as "
                f"FILE.py:{'agent' if self.has_agent and self.name != 'agent' else 'FUNCTION'}"
            )

    def __call__(self, *arguments: Fields) -> int | str:
        if self._kaggles == self._fitting:
            answer = self._function(*arguments[: self._kaggles])
        else:
            answer = self._try_both_counts(arguments)
        if type(answer) is int and abs(answer) < 10**9:
            return answer
        if isinstance(action := whole_number(answer), int) and not isinstance(answer, int):
            kind = f"{type(answer).__module__}.{type(answer).__name__}".removeprefix("builtins.")
            self._warn(f"it returns a {kind}, and Kaggle takes only a Python integer; use int()")
        return action

    def _try_both_counts(self, arguments: tuple[Fields, ...]) -> Any:
        try:
            return self._function(*arguments[: self._kaggles])
        except (TypeError, IndexError, ValueError) as error:
            first = error
        try:
            answer = self._function(*arguments[: self._fitting])
        except Exception as second:  # The call that got further shows the real fault.
            raise max(second, first, key=_depth) from None
        if answer is not None and isinstance(whole_number(answer), str):
            return answer  # It doesn't play here either.
        if not hasattr(self._function, "__code__"):
            self._warn(f"{self.name} is a callable object, which Kaggle gives two arguments")
        elif inspect.ismethod(self._function):
            self._warn(f"{self.name} is a method, and Kaggle counts self among its arguments")
        else:
            self._warn(
                f"a decorator or *args hides the arguments of {self.name}, so Kaggle passes "
                f"{self._kaggles}; name them in the outermost function"
            )
        self._kaggles = self._fitting
        return answer


def _depth(error: Exception) -> int:
    return len(list(traceback.walk_tb(error.__traceback__)))


def arguments_taken(
    function: Callable[..., Any], counts: tuple[int, ...], follow_wrapped: bool = True
) -> int | None:
    """The first of these numbers of arguments that it can be called with."""
    try:
        signature = inspect.signature(function, follow_wrapped=follow_wrapped)
    except ValueError:  # Compiled code may not say.
        return counts[0]
    for count in counts:
        with contextlib.suppress(TypeError):
            signature.bind(*range(count))
            return count
    return None


def whole_number(answer: Any) -> int | str:
    """Python's integers, numpy's and torch's, and whole floats. Anything else becomes text."""
    with contextlib.suppress(TypeError, OverflowError):
        is_whole = isinstance(answer, Real) and float(answer).is_integer()
        number = int(answer) if is_whole else operator.index(answer)
        if not isinstance(answer, bool) and abs(number) < 10**9:
            return number
    return repr(answer)[:40]


def described(error: BaseException, path: str | None = None) -> dict[str, str]:
    """In one line, which gives the place in the file at `path`; and in full."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_HERE)]
    lines = [frame.lineno for frame in report.stack if frame.filename == path]
    summary = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":")[:LONGEST_ERROR]
    return {
        "error": summary + (f" (line {lines[-1]})" if lines else ""),
        "traceback": "".join(report.format()).rstrip()[-LONGEST_TRACEBACK:],
    }
