// Drawing a position. Each column is one button.

import { $, element } from "./dom.js";
import { COLUMNS, ROWS, SIDE_NAMES, positionAfter } from "./rules.js";

const buttons = {};
let shown = null;

export function buildBoard(onColumn) {
  for (const column of COLUMNS) {
    const contents = `contents-${column}`;
    buttons[column] = element(
      "button",
      {
        type: "button",
        class: "column",
        "aria-label": `Column ${column}`,
        "aria-describedby": contents,
        click: () => onColumn(column),
      },
      ...Array.from({ length: ROWS }, () => element("span", { class: "cell" })),
      element("span", { class: "number" }, `${column}`),
      element("span", { id: contents, hidden: "" }),
    );
    $("board").append(buttons[column]);
  }
}

/** `turn` is the side that a click would play for, if any. */
export function drawBoard(moves, turn) {
  const position = positionAfter(moves);
  const onePlayed = moves.slice(0, -1) === shown && moves !== shown;
  for (const column of COLUMNS) {
    const stack = position.stacks[column];
    for (let row = 0; row < ROWS; row++) {
      const cell = buttons[column].children[ROWS - 1 - row];
      const isLast = position.last === `${column},${row}`;
      cell.classList.toggle("landing", row === stack.length);
      if (!cell.firstChild?.classList.contains(`side-${stack[row]}`)) {
        cell.replaceChildren(stack[row] ? newDisc(stack[row], row, isLast && onePlayed) : "");
        cell.normalize();
      }
      cell.firstChild?.classList.toggle("last", isLast);
      cell.firstChild?.classList.toggle("winning", position.winning.includes(`${column},${row}`));
    }
    const names = stack.map((side) => SIDE_NAMES[side]).join(", ");
    $(`contents-${column}`).textContent = names ? `From the bottom: ${names}` : "Empty";
  }
  $("board").classList.toggle("won", position.winner !== null);
  $("board").dataset.turn = turn ?? "";
  suggest(null);
  shown = moves;
}

export function suggest(suggested) {
  for (const column of COLUMNS) buttons[column].classList.toggle("suggested", column === suggested);
}

function newDisc(side, row, falling) {
  const disc = element("span", { class: `disc side-${side}` });
  disc.classList.toggle("falling", falling);
  disc.style.setProperty("--rows", ROWS - row);
  return disc;
}
