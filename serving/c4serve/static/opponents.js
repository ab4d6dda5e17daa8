// Choosing who to play: a level, or any member with any search.

import { $, element } from "./dom.js";
import { scoreAgainst } from "./storage.js";

export function fillSearches(select, chosen) {
  const label = (count) => (count ? `${count.toLocaleString("en")} simulations` : "None");
  const counts = [...new Set([0, 10, 100, 1000, 10000, chosen])].sort((a, b) => a - b);
  select.replaceChildren(...counts.map((count) => new Option(label(count), count, false, count === chosen)));
}

export class Opponents {
  constructor(levels, members, onChoice) {
    this.levels = levels;
    for (const level of levels) {
      const input = element("input", { type: "radio", name: "level", value: level.agent });
      input.addEventListener("change", () => onChoice(level.agent));
      $("levels").append(
        element(
          "label",
          {},
          input,
          element("span", { class: "name" }, level.name),
          element("small", { class: "score" }),
          element("small", { class: "elo" }, `${Math.round(level.elo)} Elo`),
        ),
      );
    }
    $("member").append(new Option("Choose…", ""), ...members.map(({ id }) => new Option(id, id)));
    fillSearches($("search"), 0);
    $("custom").addEventListener("change", () => {
      if ($("member").value) onChoice(`${$("member").value}@${$("search").value}`);
    });
  }

  nameOf(agent) {
    return this.levels.find((level) => level.agent === agent)?.name ?? agent;
  }

  /** `agent` is null while two agents play each other. */
  draw(agent) {
    for (const input of $("levels").elements) {
      input.checked = input.value === agent;
      input.parentNode.querySelector(".score").textContent = scoreText(input.value);
    }
    const custom = agent !== null && !this.levels.some((level) => level.agent === agent);
    const [, id, simulations] = custom ? agent.match(/^([^@~]*)(?:@(\d+))?/) : [];
    $("member").value = id ?? "";
    if ($("member").selectedIndex < 0) $("member").value = "";
    if (custom && $("member").value) fillSearches($("search"), Number(simulations ?? 0));
    if (custom && agent !== this.drawn) $("custom").open = true;
    $("custom-score").textContent = custom ? `Playing ${agent}. ${scoreText(agent)}` : "";
    this.drawn = agent;
  }
}

function scoreText(agent) {
  const counts = Object.entries(scoreAgainst(agent)).filter(([, count]) => count > 0);
  return counts.map(([result, count]) => `${count} ${result}`).join(", ");
}
