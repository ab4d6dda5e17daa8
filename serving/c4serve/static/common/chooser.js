// Choosing the board. With only one to choose from, nothing is shown.

import { rulesNamed } from "../game/rules.js";
import { $ } from "./dom.js";
import { goToBoard } from "./navigation.js";
import { onRosterChange, roster } from "./roster.js";
import { remember } from "./storage.js";

const visited = new Set(); // A link's board may have no member, and a game may be waiting on it.
let wanted = null; // Until its roster has come.

const sizeOf = ({ columns, rows }) => `${columns.length}×${rows}`;
const bySize = (a, b) => a.columns.length - b.columns.length || a.rows - b.rows || a.inARow - b.inARow;

function draw() {
  visited.add(roster.rules.name);
  const [boards, chosen] = [[...new Set([...roster.boards, ...visited])].map(rulesNamed).sort(bySize), wanted ?? roster.rules];
  const label = (rules) => `${sizeOf(rules)}, ${rules.lineName} in a row${roster.boards.includes(rules.name) ? "" : " (no member)"}`;
  $("rules").replaceChildren(...boards.map((rules) => new Option(label(rules), rules.name, false, rules === chosen)));
  $("board-size").textContent = sizeOf(chosen);
  $("board-line").textContent = `, ${chosen.lineName} in a row`;
  $("chooser").hidden = boards.length < 2;
}

export function offerBoards() {
  $("rules").addEventListener("change", async ({ target }) => {
    const rules = (wanted = rulesNamed(target.value));
    if (await goToBoard(rules)) remember("rules", rules.name);
    if (wanted === rules) wanted = null;
    draw();
  });
  onRosterChange(draw);
  draw();
}
