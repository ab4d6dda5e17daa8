"""The position after columns 4, 4, 5, 3, in the forms that people and programs write it."""

import json

import numpy as np

ROWS = [*[[0] * 7] * 4, [0, 0, 0, 2, 0, 0, 0], [0, 0, 2, 1, 1, 0, 0]]
LINES = ["".join(".xo"[cell] for cell in row) for row in ROWS]
PICTURE = "\n".join(LINES) + "\n"
_RULE = "+---" * 7 + "+\n"

MOVES = [
    *(4453, [4, 4, 5, 3], ["d1", "D2", " e1", "c1"], ["4", "4", "5", "3"]),
    *("4453", " 4, 4 5;3\r\n", "\ufeff44 53", "４４５３", "4-4-5-3", "4.4.5.3", "4453.", "4,453"),
    *("4 → 4 → 5 → 3", "4/4/5/3", "'4453'", "“4453”", "4\u00a04\u200b5\t3", "44,53"),
    *("ddec", "D, D, E, C", "d1d2e1c1", "D1 D2 E1! C1?", "d1-d2, e1-c1"),
    *("1. d1 d2 2. e1 c1", "1.d1 d2\n2.e1 c1 *", "1) d d 2) e c", "1. 4 4 2. 5 3 1-0"),
    *("1. 4 2. 4 3. 5 4. 3", "1. 44 2. 53", "1. 4 4 2. 5 3.", "4453 (1–0)", "4 4 5 3 1/2"),
    *("b'ddec'", "4 4\n5 3", "4\n4\n5\n3\n", "[[4, 4, 5, 3]]"),
    *("[4, 4, 5, 3]", "(4, 4, 5, 3)", "[4 4 5 3]", "[4. 4. 5. 3.]", "[4.0, 4.0, 5.0, 3.0]"),
    *("array([4, 4, 5, 3], dtype=int8)", "tensor([4, 4, 5, 3])", "['d1', 'd2', 'e1', 'c1']"),
    str([np.int64(column) for column in (4, 4, 5, 3)]),
    *("https://connect4.gamesolver.org/en/?pos=4453#top", "connect4.gamesolver.org/?pos=4453"),
    *("A: d1 B: d2 A: e1 B: c1", "R d1, Y d2, R e1, Y c1", "Red: 4\nYellow: 4\nRed: 5\nYellow: 3"),
    *("A d1 B d2 A e1 B c1", "1. A: d1 2. B: d2 3. A: e1 4. B: c1", "P1: d1 P2: d2 P1: e1 P2: c1"),
    *("1 D1 2 d2 3 E1 4 c1", "1 d1 d2\n2 e1 c1", "1 d d 2 e c", "1,d1\n2,d2\n3,e1\n4,c1"),
    *("4\ufe0f\u20e34\ufe0f\u20e3 5\u20e3 3\u20e3", "④④⑤③", "d₁ d₂ e₁ c₁", "4-4 5-3"),
    *("4453.0", "4453!", "4. 4. 5. 3", "4 453", "44 53", "4453 ½-½", "4  4 5  3"),
    *(
        "[1. 4 4 2. 5 3]",
        "(1 d1 d2 2 e1 c1)",
        "A: 4, B: 4, A: 5, B: 3.",
        "[4, 4,\n 5, 3]",
        "44,53,",
    ),
    "Rd1 Yd2 Re1 Yc1",
    "http://127.0.0.1:8000/?moves=4453&agent=best%400",
]
ACTIONS = [[3, 3, 4, 2], [3.0, 3.0, 4.0, 2.0], "3,3,4,2", "3342", "[3 3 4 2]"]
BOARDS = [
    *(ROWS, np.ravel(ROWS).tolist(), LINES, [list(line) for line in LINES]),
    *(PICTURE, "".join(LINES), "/".join(LINES), repr(PICTURE), PICTURE.replace(".", "-")),
    "\r\n".join(" ".join(line.upper()) for line in LINES),
    "".join(f"{6 - n} |{'|'.join(line)}|\n" for n, line in enumerate(LINES)) + "a b c d e f g",
    "1 2 3 4 5 6 7\n" + PICTURE + "-------\n",
    _RULE + "".join(f"| {' | '.join(map(str, row))} |\n{_RULE}" for row in ROWS),
    *(str(ROWS), str(np.array(ROWS)), repr(np.array(ROWS, np.float32)), str(np.ravel(ROWS))),
    *(json.dumps(ROWS, indent=1), str([list(line.replace(".", " ")) for line in LINES])),
    "".join(f"|{'|'.join(line.replace('.', ' '))}|\n" for line in LINES),
    PICTURE.replace(".", "-") + "-------",
    PICTURE.replace("x", "1").replace("o", "2"),
]
FORMS = [
    {field: value}
    for field, values in (("moves", MOVES), ("actions", ACTIONS), ("board", BOARDS))
    for value in values
]
