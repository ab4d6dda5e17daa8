// Who beats whom in a run. It is one stop for the Tab key, and the arrows move among its cells.

import { $, element, redraw, setText, table } from "../common/dom.js";
import { counted, percent, rounded } from "../common/figures.js";
import { linkTo } from "../common/navigation.js";

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function drawMatrix(rules, { name, compared, pairings, forgetting }) {
  const played = new Map(pairings.flatMap(({ a, b, games, score }) => [[`${a} ${b}`, { games, score }], [`${b} ${a}`, { games, score: 1 - score }]]));
  const cell = (a, b) => {
    if (a === b) return "";
    if (!played.has(`${a} ${b}`)) return element("span", { class: "unplayed" }, element("span", { class: "unseen" }, "not played"));
    const { games, score } = played.get(`${a} ${b}`);
    const forgot = forgetting.some(({ later, earlier }) => later === a && earlier === b);
    const words = `${a} scored ${percent(score)} against ${b} in ${counted(games, "game")}${forgot ? ", a clear loss to an earlier member" : ""}`;
    const link = linkTo(rules, "games", { of: `${a}@0`, against: `${b}@0` }, rounded(100 * score));
    Object.assign(link, { id: `cell:${a}:${b}`, title: words, tabIndex: -1, className: `${score < 0.5 ? "behind" : "ahead"} ${forgot ? "forgot" : ""}` });
    link.setAttribute("aria-label", words);
    link.style.setProperty("--margin", Math.abs(2 * score - 1));
    return link;
  };
  const short = (id) => element("abbr", { title: id }, id.startsWith(`${name}-`) ? id.slice(name.length + 1) : id);
  const stop = $("matrix").querySelector("[tabindex='0']")?.id;
  const heads = [element("span", { class: "unseen" }, "Member"), ...compared.map(short)];
  redraw($("matrix"), table(heads, compared.map((a) => [short(a), ...compared.map((b) => cell(a, b))])));
  const first = $("matrix").querySelector("a");
  if (first) makeTheStop($(stop) ?? first);
  $("matrix").hidden = !first;
  const notes = [
    compared.length < 2 && "It takes two members.",
    first && "Each row's score against each column, in percent. A cell opens its games.",
    $("matrix").querySelector(".forgot") && "A ring marks a clear loss to an earlier member.",
    $("matrix").querySelector(".unplayed") && `Some have not met: “c4league report ${name}” plays their games.`,
  ];
  setText($("matrix-note"), notes.filter(Boolean).join(" "));
}

function makeTheStop(link) {
  for (const each of $("matrix").querySelectorAll("a")) each.tabIndex = each === link ? 0 : -1;
}

$("matrix").addEventListener("focusin", ({ target }) => target.matches("a") && makeTheStop(target));
$("matrix").addEventListener("keydown", (event) => {
  const [step, from] = [STEPS[event.key], event.target.closest("td")];
  if (!step || !from || event.altKey || event.metaKey) return;
  event.preventDefault();
  // Few pairs may have met, so an arrow goes to the nearest cell that way, even in another row or column.
  const cost = (link) => {
    const cell = link.closest("td");
    const [down, right] = [cell.parentNode.rowIndex - from.parentNode.rowIndex, cell.cellIndex - from.cellIndex];
    const [ahead, aside] = [down * step[0] + right * step[1], Math.abs(down * step[1] + right * step[0])];
    return ahead > 0 ? ahead + 2 * aside : Infinity;
  };
  const ahead = [...$("matrix").querySelectorAll("a")].filter((link) => cost(link) < Infinity);
  ahead.sort((a, b) => cost(a) - cost(b))[0]?.focus();
});
