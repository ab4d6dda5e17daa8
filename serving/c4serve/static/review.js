// A finished game in the best member's judgement: a graph, its mistakes, and stepping through it.

import { call } from "./api.js";
import { $, element, shape } from "./dom.js";
import { SIDE_NAMES, sideAt } from "./rules.js";

const [WIDTH, HEIGHT, MARGIN] = [320, 110, 7];

export class Review {
  static async of(moves, signal) {
    return new Review(moves, (await call("analysis", { body: { moves, agent: "best" }, signal })).moves);
  }

  constructor(moves, judged) {
    this.moves = moves;
    this.judged = judged;
    this.step = moves.length; // How many of the moves the board shows.
  }

  /** The column that would have been better than the next move, if that was a mistake. */
  get betterColumn() {
    return this.judged[this.step]?.mistake ? this.judged[this.step].best_column : null;
  }

  describe(ply) {
    const { column, mistake, best_column } = this.judged[ply];
    const played = `Move ${ply + 1}: ${SIDE_NAMES[sideAt(ply)]} played ${column}`;
    return mistake ? `${played}, a mistake. Column ${best_column} was better.` : `${played}.`;
  }

  /** `goTo(step)` is called when the person picks a move. */
  open(goTo) {
    $("step").max = this.moves.length;
    $("step").oninput = () => goTo(Number($("step").value));
    $("back").onclick = () => goTo(this.step - 1);
    $("forward").onclick = () => goTo(this.step + 1);
    $("graph").onclick = ({ offsetX }) => {
      const x = (offsetX / $("graph").clientWidth) * WIDTH;
      goTo(Math.round(((x - MARGIN) / (WIDTH - 2 * MARGIN)) * this.moves.length));
    };
    const items = this.#mistakes().map((ply) =>
      element("li", {}, element("button", { type: "button", click: () => goTo(ply) }, this.describe(ply))),
    );
    $("mistakes").replaceChildren(...(items.length ? items : [element("li", {}, "No clear mistakes.")]));
  }

  draw() {
    const forRed = (value, ply) => (sideAt(ply) === 1 ? value : -value);
    const values = [this.judged[0].value, ...this.judged.map((move, ply) => forRed(move.value_after, ply))];
    const x = (step) => MARGIN + (step * (WIDTH - 2 * MARGIN)) / this.moves.length;
    const y = (value) => HEIGHT / 2 - value * (HEIGHT / 2 - MARGIN);
    const line = values.map((value, step) => `${x(step)},${y(value)}`).join(" ");
    const area = `${x(0)},${y(0)} ${line} ${x(this.moves.length)},${y(0)}`;
    const half = (side, top) =>
      shape(
        "svg",
        { y: top, width: WIDTH, height: HEIGHT / 2, viewBox: `0 ${top} ${WIDTH} ${HEIGHT / 2}` },
        shape("polygon", { class: `ahead-${side}`, points: area }),
      );
    $("graph").replaceChildren(
      half(1, 0),
      half(2, HEIGHT / 2),
      shape("line", { class: "even", x1: 0, x2: WIDTH, y1: y(0), y2: y(0) }),
      shape("line", { class: "shown", x1: x(this.step), x2: x(this.step), y1: 0, y2: HEIGHT }),
      shape("polyline", { class: "values", points: line }),
      shape("text", { x: MARGIN + 3, y: 14 }, "Red ahead"),
      shape("text", { x: MARGIN + 3, y: HEIGHT - 7 }, "Yellow ahead"),
      ...this.#mistakes().map((ply) => shape("circle", { class: "mistake", cx: x(ply), cy: y(values[ply]), r: 4 })),
    );
    $("step").value = this.step;
  }

  #mistakes() {
    return this.judged.flatMap((move, ply) => (move.mistake ? [ply] : []));
  }
}
