// The review's graph: who is winning after each move.

import { $, shape } from "../common/dom.js";

const [WIDTH, HEIGHT, MARGIN] = [320, 100, 8];

/** A proven win stands higher the nearer it is, so that a blunder shows even in a lost game. */
function heightOf(value, outcome, endsIn) {
  return outcome ? value * (0.35 + 0.65 * 0.8 ** ((endsIn ?? Infinity) - 1)) : (value ?? 0);
}

export function drawGraph(moves, step, goTo) {
  const [{ number, side, value, outcome_before, ends_in_before }] = moves;
  const start = number - 1;
  const forRed = (move) => (3 - 2 * move.side) * heightOf(move.value_after, move.outcome_after, move.ends_in_after);
  const heights = [(3 - 2 * side) * heightOf(value, outcome_before, ends_in_before), ...moves.map(forRed)];
  const x = (ply) => MARGIN + ((ply - start) * (WIDTH - 2 * MARGIN)) / moves.length;
  const y = (height) => HEIGHT / 2 - height * (HEIGHT / 2 - MARGIN);
  const line = heights.map((height, index) => `${x(start + index)},${y(height)}`).join(" ");
  const area = `${x(start)},${y(0)} ${line} ${x(start + moves.length)},${y(0)}`;
  const half = (side, top) =>
    shape(
      "svg",
      { y: top, width: WIDTH, height: HEIGHT / 2, viewBox: `0 ${top} ${WIDTH} ${HEIGHT / 2}` },
      shape("polygon", { class: `ahead-${side}`, points: area }),
    );
  const dot = (move) => shape("circle", { class: move.role ?? "", cx: x(move.number), cy: y(forRed(move)), r: 4 });
  $("graph").replaceChildren(
    half(1, 0),
    half(2, HEIGHT / 2),
    shape("line", { class: "even", x1: 0, x2: WIDTH, y1: y(0), y2: y(0) }),
    shape("line", { class: "shown", x1: x(step), x2: x(step), y1: 0, y2: HEIGHT }),
    shape("polyline", { class: "values", points: line }),
    shape("text", { x: MARGIN + 3, y: 14 }, "Red is winning"),
    shape("text", { x: MARGIN + 3, y: HEIGHT - 7 }, "Yellow is winning"),
    ...moves.filter(({ lesson }) => lesson).map(dot),
  );
  $("graph").onclick = ({ clientX }) => {
    const { left, width } = $("graph").getBoundingClientRect();
    goTo(start + Math.round(((((clientX - left) / width) * WIDTH - MARGIN) / (WIDTH - 2 * MARGIN)) * moves.length));
  };
}
