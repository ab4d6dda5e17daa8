// The evaluation bar and each column's value, from the best member whatever the level.

import { call } from "./api.js";
import { $, element, signed } from "./dom.js";
import { COLUMNS, SIDE_NAMES, positionAfter } from "./rules.js";

const JUDGE = "best@400";

export async function showEvaluation(moves, signal) {
  const position = positionAfter(moves);
  $("column-values").replaceChildren();
  if (position.over) return drawBar(position.winner ? (position.winner === 1 ? 1 : -1) : 0, true);

  // One search of the position would leave poor columns unvisited, so each gets its own.
  const positions = position.legal.map((column) => ({ moves: moves + column }));
  const { results } = await call("move/batch", { body: { agent: JUDGE, positions }, signal });
  const values = new Map(
    position.legal.map((column, index) => {
      const next = positionAfter(moves + column);
      return [column, next.over ? Number(next.winner !== null) : -results[index].value];
    }),
  );
  const top = Math.max(...values.values());
  $("column-values").replaceChildren(...COLUMNS.map((column) => valueItem(values.get(column), top)));
  drawBar(position.toMove === 1 ? top : -top, false);
}

function valueItem(value, top) {
  if (value === undefined) return element("li", {}, "full");
  const item = element("li", {}, { 1: "wins", "-1": "loses" }[value] ?? signed(value, 2));
  item.classList.toggle("good", value > 0.5);
  item.classList.toggle("bad", value < -0.5);
  item.classList.toggle("top", value === top);
  return item;
}

function drawBar(forRed, over) {
  const size = Math.abs(forRed);
  const standing = size === 1 ? (over ? "has won" : "can force a win") : size > 0.5 ? "is winning" : "is ahead";
  const words = size < 0.2 ? "The game is even" : `${SIDE_NAMES[forRed > 0 ? 1 : 2]} ${standing}`;
  $("bar").firstChild.style.width = `${50 + 50 * forRed}%`;
  $("bar").setAttribute("aria-valuenow", forRed.toFixed(2));
  $("verdict").textContent = `${words} (${signed(forRed, 2)} for Red)`;
}
