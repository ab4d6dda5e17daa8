// Drawing a position, and the marks that explain it. Each column is one button.

import { $, element } from "../common/dom.js";
import { SIDE_NAMES, describeRules, positionAfter, squareAt } from "./rules.js";

let [built, shown] = [null, null]; // The rules and the moves on screen.

function build(rules) {
  const { columns, rows } = rules;
  const button = (column) =>
    element(
      "button",
      { type: "button", class: "column", value: column, "aria-label": `Column ${column}`, "aria-describedby": `contents-${column}` },
      ...Array.from({ length: rows }, (_, fromTop) => element("span", { class: "cell", "data-square": squareAt(column, rows - 1 - fromTop) })),
      element("span", { class: "number" }, `${column}`),
      element("span", { id: `contents-${column}`, hidden: "" }),
    );
  $("board").replaceChildren(...columns.map(button));
  $("board").setAttribute("aria-label", `Board: ${describeRules(rules)}`);
  $("keys").textContent = `Keys 1 to ${columns.length} drop a disc.`;
  document.body.style.setProperty("--columns", columns.length);
  document.body.style.setProperty("--rows", rows);
  [built, shown] = [rules, null];
}

/**
 * `turn` is the side that a click would play for, if any. `marks` may have a `suggested` column, the
 * `cells` of some lines, the `threats` that complete them, and `ghosts`: by square, the
 * { side, number } of moves that could follow. With `undone`, they follow in place of the last move.
 */
export function drawBoard(rules, moves, turn, { suggested, cells = [], threats = [], ghosts = {}, undone = false } = {}) {
  if (rules !== built) build(rules);
  const position = positionAfter(rules, moves);
  const onePlayed = moves.slice(0, -1) === shown && moves !== shown;
  for (const column of rules.columns) {
    const [button, stack] = [$("board").children[column - 1], position.stacks[column]];
    for (let row = 0; row < rules.rows; row++) {
      const [cell, square] = [button.children[rules.rows - 1 - row], squareAt(column, row)];
      let disc = cell.querySelector(".disc");
      if (!disc?.classList.contains(`side-${stack[row]}`)) {
        disc?.remove();
        disc = stack[row] && cell.appendChild(newDisc(stack[row], rules.rows - row, square === position.last && onePlayed));
      }
      disc?.classList.toggle("last", square === position.last);
      disc?.classList.toggle("undone", undone && square === position.last);
      disc?.classList.toggle("winning", position.winning.includes(square));
      cell.classList.toggle("landing", row === stack.length);
      cell.querySelector(".mark")?.remove();
      const kind = threats.includes(square) ? "threat" : cells.includes(square) ? "in-four" : "";
      if (kind || ghosts[square]) cell.append(newMark(kind, ghosts[square]));
    }
    const names = stack.map((side) => SIDE_NAMES[side]).join(", ");
    $(`contents-${column}`).textContent = names ? `From the bottom: ${names}` : "Empty";
    button.classList.toggle("suggested", column === suggested);
  }
  $("board").classList.toggle("won", position.winner !== null);
  $("board").dataset.turn = turn ?? "";
  shown = moves;
}

function newDisc(side, depth, falling) {
  const disc = element("span", { class: `disc side-${side}` });
  disc.classList.toggle("falling", falling);
  disc.style.setProperty("--depth", depth);
  return disc;
}

function newMark(kind, ghost) {
  const number = ghost && element("span", { class: `ghost ghost-${ghost.side}` }, `${ghost.number}`);
  return element("span", { class: `mark ${kind}`, "aria-hidden": "true" }, number);
}
