// The league's members, best first, each with its card.

import { $, element, signed } from "./dom.js";

export function drawLadder(members) {
  const top = Math.max(1, ...members.map((member) => member.elo ?? 0));
  const items = members.map((member) => element("li", {}, element("details", {}, row(member, top), ...card(member))));
  $("ladder").replaceChildren(...(items.length ? items : [element("li", {}, "The league has no members.")]));
}

function row({ id, best, elo, elo_from_best }, top) {
  const strength = element("span", { class: "strength" });
  strength.style.width = `${(100 * Math.max(0, elo ?? 0)) / top}%`;
  const behind = best || elo_from_best === null ? "" : signed(elo_from_best, 0);
  const rating = elo === null ? ["unrated"] : [`${Math.round(elo)} `, element("small", {}, behind)];
  return element(
    "summary",
    {},
    element("span", { class: "name" }, id, best && element("span", { class: "badge" }, "best")),
    strength,
    element("span", { class: "elo" }, ...rating),
  );
}

/** With its 95% interval. After sweeps alone, the games fix only one end of that, or neither. */
function distance(member, field) {
  if (member[field] === null) return "not measured";
  const [elo, low, high] = ["", "_low", "_high"].map((end) => signed(member[field + end], 0));
  const interval = { lower: `at least ${low}`, upper: `at most ${high}`, neither: "a guess" }[member[`${field}_bound`]];
  return `${elo} (${interval ?? `${low} to ${high}`})`;
}

function card(member) {
  const count = (number) => number.toLocaleString("en");
  const facts = {
    Run: member.run,
    Parent: member.parent ?? "none",
    Learner: `${member.algorithm}, in ${member.framework}`,
    Training: member.imported ? "imported" : `${count(member.games)} games, ${(member.cpu_seconds / 60).toFixed(1)} CPU minutes`,
    "Elo from random": distance(member, "elo"),
    "Elo from best": member.best ? "it is best" : distance(member, "elo_from_best"),
    "Rated on": `${count(member.rated_games)} games`,
    Seed: member.seed,
    Published: member.published.slice(0, 10),
  };
  const entries = Object.entries(facts).flatMap(([name, fact]) => [element("dt", {}, name), element("dd", {}, `${fact}`)]);
  const link = element("a", { href: `?${new URLSearchParams({ agent: `${member.id}@0` })}` }, `Play ${member.id}`);
  return [element("dl", {}, ...entries), link];
}
