// The league's members, best first, each with its card.

import { $, element } from "../common/dom.js";
import { counted, rounded } from "../common/figures.js";
import { addressOf } from "../common/link.js";
import { distance } from "./ratings.js";

/** The cards that were open stay open, and the focus stays where it was. */
export function drawLadder({ rules, members }) {
  const open = new Set([...$("ladder").querySelectorAll("[open]")].map(({ id }) => id));
  const focused = document.activeElement.closest("#ladder details")?.id;
  const top = Math.max(1, ...members.map((member) => member.elo_high ?? 0));
  const items = members.map((member) => {
    const details = element("details", { id: `member-${member.id}` }, row(member, top), ...card(rules, member));
    details.open = open.has(details.id);
    return element("li", {}, details);
  });
  $("ladder").replaceChildren(...(items.length ? items : [element("li", {}, `The league has no members for ${rules}.`)]));
  if (focused) $(focused)?.firstChild.focus({ preventScroll: true });
}

function row(member, top) {
  const strength = element("span", { class: "strength" });
  strength.style.width = `${(100 * Math.max(0, member.elo ?? 0)) / top}%`;
  const figure = ([value, interval]) => element("span", { class: "elo" }, `${value} `, element("small", {}, interval));
  return element(
    "summary",
    {},
    element("span", { class: "name" }, member.id, member.best && element("span", { class: "badge" }, "best"), strength),
    figure(distance(member, "elo")),
    figure(member.best ? ["–", ""] : distance(member, "elo_from_best")),
  );
}

function card(rules, member) {
  const inFull = ([value, interval]) => (interval ? `${value} (${interval})` : value);
  const facts = {
    Run: member.run,
    Parent: member.parent ?? "none",
    Learner: `${member.algorithm}, in ${member.framework}`,
    Training: member.imported ? "imported" : `${counted(member.games, "game")}, ${rounded(member.cpu_seconds / 60, 1)} CPU minutes`,
    "Elo from random": inFull(distance(member, "elo")),
    "Elo from best": member.best ? "it is best" : inFull(distance(member, "elo_from_best")),
    "Rated on": counted(member.rated_games, "game"),
    Seed: member.seed,
    Published: member.published.slice(0, 10),
  };
  const entries = Object.entries(facts).flatMap(([name, fact]) => [element("dt", {}, name), element("dd", {}, `${fact}`)]);
  return [element("dl", {}, ...entries), element("a", { href: addressOf(rules, { agent: `${member.id}@0` }) }, `Play ${member.id}`)];
}
