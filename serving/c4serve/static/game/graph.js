// The review's graph: who is winning after each move.

import { $, shape } from "../common/dom.js";

const [WIDTH, HEIGHT, MARGIN] = [320, 100, 8];

/**
 * A proven win stands higher the nearer it is, so that a blunder shows even in a lost game. It is at
 * least `floor`, and an estimate at most that, so that the line doesn't dip where the proofs begin.
 */
function heightOf(floor, value, outcome, endsIn) {
  return (value ?? 0) * (floor + (outcome ? (1 - floor) * 0.8 ** ((endsIn ?? Infinity) - 1) : 0));
}

export function drawGraph(moves, step, goTo) {
  const [{ number, side, value, outcome_before, ends_in_before }] = moves;
  const start = number - 1;
  const proven = [outcome_before, ...moves.map((move) => move.outcome_after)].map(Boolean);
  const floor = proven.includes(false) ? 0.7 : 0.35;
  const forRed = (move) => (3 - 2 * move.side) * heightOf(floor, move.value_after, move.outcome_after, move.ends_in_after);
  const heights = [(3 - 2 * side) * heightOf(floor, value, outcome_before, ends_in_before), ...moves.map(forRed)];
  const x = (ply) => MARGIN + ((ply - start) * (WIDTH - 2 * MARGIN)) / moves.length;
  const y = (height) => HEIGHT / 2 - height * (HEIGHT / 2 - MARGIN);
  const points = heights.map((height, index) => `${x(start + index)},${y(height)}`);
  // Each stretch runs on from the one before if it can, since a dash begins anew at every M.
  const isSure = (index) => proven[index] && proven[index + 1];
  const stretch = (index) => (index > 0 && isSure(index - 1) === isSure(index) ? "" : `M${points[index]}`) + `L${points[index + 1]}`;
  const line = (sure) => moves.map((_, index) => (isSure(index) === sure ? stretch(index) : "")).join("");
  const area = `${x(start)},${y(0)} ${points.join(" ")} ${x(start + moves.length)},${y(0)}`;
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
    shape("path", { class: "values", d: line(true) }),
    shape("path", { class: "values estimate", d: line(false) }),
    shape("text", { x: MARGIN + 3, y: 14 }, "Red is winning"),
    shape("text", { x: MARGIN + 3, y: HEIGHT - 7 }, "Yellow is winning"),
    ...moves.filter(({ lesson }) => lesson).map(dot),
  );
  $("graph").onclick = ({ clientX }) => {
    const { left, width } = $("graph").getBoundingClientRect();
    goTo(start + Math.round(((((clientX - left) / width) * WIDTH - MARGIN) / (WIDTH - 2 * MARGIN)) * moves.length));
  };
}
