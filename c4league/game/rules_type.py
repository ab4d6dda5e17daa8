"""`Rules` as a kernel's argument.

The board's size is data. Only what `RulesType` holds is compiled in, so a few compilations serve
all sets of rules, and a board that is like one used before needs none.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)

from c4league.game.rules import Rules
from c4league.runtime.words import Word

_COMPILED_IN = ("in_a_row", "words", "lanes")
_NUMBERS = ("columns", "rows", "cells", "stride")
_BITBOARDS = ("bottom_row", "first_column", "full_board", "odd_rows")
_TABLE = (*_NUMBERS, *_BITBOARDS)  # Two words each.
_ADDRESS = ir.IntType(64).as_pointer()
_tables: dict[Rules, np.ndarray] = {}  # Never replaced, since kernels hold their addresses.


class RulesType(types.Type):
    def __init__(self, in_a_row: int, words: int, lanes: int) -> None:
        self.in_a_row, self.words, self.lanes = in_a_row, words, lanes
        self.word = Word(64 * words)
        super().__init__(name=f"c4league_rules_{in_a_row}_{words}_{lanes}")


def address_of(rules: Rules) -> int:
    data = b"".join(getattr(rules, name).to_bytes(16, "little") for name in _TABLE)
    return _tables.setdefault(rules, np.frombuffer(data, np.int64)).ctypes.data


@register_model(RulesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, rules: RulesType) -> None:
        super().__init__(manager, rules, _ADDRESS)


@unbox(RulesType)
def _from_python(_rules: RulesType, given: Any, unboxer: Any) -> Any:
    python = unboxer.pyapi
    address = python.object_getattr_string(given, "_address")
    table = unboxer.builder.bitcast(python.long_as_voidptr(address), _ADDRESS)
    python.decref(address)
    return NativeValue(table, is_error=python.c_api_error())


@infer_getattr
class _Attributes(AttributeTemplate):
    key = RulesType

    def generic_resolve(self, rules: RulesType, name: str) -> Any:
        if name in ("one", *_BITBOARDS):
            return rules.word
        return types.int64 if name in (*_COMPILED_IN, *_NUMBERS) else None


@lower_getattr_generic(RulesType)
def _read(context: Any, builder: Any, rules: RulesType, table: Any, name: str) -> Any:
    kind = context.get_value_type(rules.word if name in ("one", *_BITBOARDS) else types.int64)
    if name not in _TABLE:
        return kind(1 if name == "one" else getattr(rules, name))
    place = builder.gep(table, [ir.IntType(32)(2 * _TABLE.index(name))])
    value = builder.load(builder.bitcast(place, kind.as_pointer()), align=8)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    if name in _NUMBERS:  # Then a shift needs no check of its size, and a loop no long form.
        most = 82 if name == "cells" else 11
        value.set_metadata("range", builder.module.add_metadata([kind(4), kind(most)]))
    return value
