// The evaluation bar, and each column's verdict under the board.

import { $, element } from "../common/dom.js";
import { signed } from "../common/figures.js";
import { attempt } from "../common/notice.js";
import { SIDE_NAMES, positionAfter } from "./rules.js";
import { NOTHING_KNOWN, inWords, judge } from "./verdicts.js";

const SETTLE_MS = 120; // The solver is spared the positions that someone only steps through.

export function showEvaluation(rules, moves, signal, note) {
  const { over, winner, toMove } = positionAfter(rules, moves);
  $("column-values").replaceChildren();
  if (over) return drawBar(winner ? 3 - 2 * winner : 0, winner ? `${SIDE_NAMES[winner]} has won.` : "The game is drawn.");
  drawBar(null, "Evaluating…");
  const evaluate = async () => {
    try {
      for await (const judgement of judge(rules, moves, signal)) draw(rules, judgement, toMove);
    } catch (error) {
      if (!signal.aborted && !$("column-values").firstChild) drawBar(null, "No evaluation.");
      throw error;
    }
  };
  setTimeout(() => attempt(evaluate, signal, note), SETTLE_MS);
}

function draw(rules, { whole, columns, best }, toMove) {
  const item = (verdict) => {
    if (!verdict) return element("li", {}, "full");
    const [first, second] = inWords(verdict);
    const kind = `${verdict.outcome ?? "estimate"} ${verdict === best ? "top" : ""}`;
    return element("li", { class: kind }, first, second && element("small", {}, ` ${second}`));
  };
  $("column-values").replaceChildren(...rules.columns.map((column) => item(columns.find((each) => each.column === column))));
  if (whole.value === null) return drawBar(null, NOTHING_KNOWN);
  const forRed = toMove === 1 ? whole.value : -whole.value;
  const partly = whole.outcome && columns.some(({ outcome, value }) => !outcome && value !== null);
  drawBar(forRed, standing(whole, forRed) + (partly ? " ≈ marks the network's estimate." : ""));
}

function standing({ outcome, ends_in }, forRed) {
  const leader = SIDE_NAMES[forRed > 0 ? 1 : 2];
  if (outcome === "draw") return "Proven: a draw with best play.";
  if (outcome) return `Proven: ${leader} wins${ends_in ? ` in ${ends_in}` : ""} with best play.`;
  const size = Math.abs(forRed);
  const words = size < 0.2 ? "the game is even" : `${leader} is ${size > 0.5 ? "winning" : "ahead"}`;
  return `Only the network's estimate: ${words} (${signed(forRed, 2)} for Red).`;
}

/** `forRed` is null while nothing is known. */
function drawBar(forRed, words) {
  $("bar").classList.toggle("unknown", forRed === null);
  if (forRed !== null) $("bar").firstChild.style.width = `${50 + 50 * forRed}%`;
  $("bar").setAttribute("aria-valuenow", (forRed ?? 0).toFixed(2));
  $("bar").setAttribute("aria-valuetext", words);
  $("verdict").textContent = words;
}
