"""What the board is: one value, checked once and passed along."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from c4league.errors import BadRequest, quoted

SIDES, LINES = range(4, 10), range(3, 7)
_SHORT = re.compile(r"([0-9]{1,3})[x×*]([0-9]{1,3})(?:[x×*]([0-9]{1,3}))?")
_NAMED = re.compile(r"(columns|rows|x_in_row)=([0-9]{1,3})")
_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Rules:
    """Kernels take it too, as `rules_type` says. `bitboard` draws the bits."""

    columns: int = 7
    rows: int = 6
    in_a_row: int = 4

    one = 1  # As a bitboard, which in a kernel may be wider than an integer.

    def __post_init__(self) -> None:
        for what, number, allowed in (
            ("columns", self.columns, SIDES),
            ("rows", self.rows, SIDES),
            ("discs in a line", self.in_a_row, LINES),
        ):
            if type(number) is not int or number not in allowed:
                span = f"{allowed[0]} to {allowed[-1]}"
                raise BadRequest(f"the rules allow {span} {what}, not {quoted(number)}", "rules")
        if self.in_a_row > max(self.columns, self.rows):
            raise BadRequest(
                f"a line of {self.in_a_row} doesn't fit on {self.columns} columns and "
                f"{self.rows} rows",
                "rules",
            )

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules, (self.columns, self.rows, self.in_a_row)  # Not an address of this process.

    @cached_property
    def name(self) -> str:
        size = f"{self.columns}x{self.rows}"
        return size if self.in_a_row == 4 and size != "6x7" else f"{size}x{self.in_a_row}"

    @cached_property
    def line_name(self) -> str:
        """As in "four in a row"."""
        return ("three", "four", "five", "six")[self.in_a_row - LINES[0]]

    @cached_property
    def open_spiel(self) -> str:
        """What `pyspiel.load_game` takes."""
        return f"connect_four(columns={self.columns},rows={self.rows},x_in_row={self.in_a_row})"

    @cached_property
    def cells(self) -> int:
        return self.columns * self.rows

    @cached_property
    def stride(self) -> int:
        return self.rows + 1

    @cached_property
    def words(self) -> int:
        """Of 64 bits, in a bitboard."""
        return -(-self.stride * self.columns // 64)

    @cached_property
    def lanes(self) -> int:
        """In a vector that has one for each column."""
        return 8 if self.columns <= 8 else 16

    @cached_property
    def bottom_row(self) -> int:
        return sum(1 << (self.stride * action) for action in range(self.columns))

    @cached_property
    def first_column(self) -> int:
        return (1 << self.rows) - 1

    @cached_property
    def full_board(self) -> int:
        return self.bottom_row * self.first_column

    @cached_property
    def odd_rows(self) -> int:
        """Rows 1, 3 and so on."""
        return self.bottom_row * (0b101010101 & self.first_column)

    @cached_property
    def _numba_type_(self) -> Any:
        from c4league.game.rules_type import RulesType

        return RulesType(self.in_a_row, self.words, self.lanes)

    @cached_property
    def _address(self) -> int:
        from c4league.game.rules_type import address_of

        return address_of(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        """In a model it is read from text, and written as its name."""
        from pydantic_core import core_schema

        def read(value: object) -> Rules:
            try:
                return read_rules(value)
            except BadRequest as error:
                raise ValueError(error.message) from error

        return core_schema.no_info_plain_validator_function(
            read,
            json_schema_input_schema=core_schema.str_schema(),
            serialization=core_schema.to_string_ser_schema(when_used="always"),
        )


USUAL = Rules()


def read_rules(given: object) -> Rules:
    """From `8x7`, `9x6x5`, or OpenSpiel's `columns=6,rows=7,x_in_row=4`."""
    if isinstance(given, Rules):
        return given
    text = given if isinstance(given, str) and len(given) <= _LONGEST_TEXT else ""
    text = re.sub(r"\s*([x×*=,()])\s*", r"\1", unicodedata.normalize("NFKC", text).lower().strip())
    if short := _SHORT.fullmatch(text):
        numbers = [int(each) for each in short.groups() if each]
        if numbers == [6, 7]:
            raise BadRequest(
                "people write the usual board as both 6x7 and 7x6. For it, write 7x6; for 6 "
                "columns and 7 rows, write 6x7x4 or columns=6,rows=7,x_in_row=4",
                "rules",
            )
        return Rules(*numbers)
    parts = re.sub(r"\Aconnect_four\((.*)\)\Z", r"\1", text).split(",")
    named = {found[1]: int(found[2]) for found in map(_NAMED.fullmatch, parts) if found}
    if len(named) < len(parts):
        raise BadRequest(
            f"{quoted(given)} is not a set of rules. Write the columns, the rows and, unless it "
            "is 4, the line's length, as in 8x7 or 9x6x5",
            "rules",
        )
    return Rules(**{name.replace("x_in", "in_a"): number for name, number in named.items()})


def rules_if_given(given: object) -> Rules | None:
    return None if given is None else read_rules(given)


def one_set(claims: Mapping[str, Rules | None]) -> Rules:
    """The rules that all of these things are for. If none has any, the usual ones."""
    known = [(what, rules) for what, rules in claims.items() if rules]
    for what, rules in known[1:]:
        if rules != known[0][1]:
            raise BadRequest(
                f"{known[0][0]} is for {known[0][1]}, but {what} is for {rules}", "rules"
            )
    return known[0][1] if known else USUAL


def every_set() -> list[Rules]:
    return [Rules(c, r, n) for c in SIDES for r in SIDES for n in LINES if n <= max(c, r)]
