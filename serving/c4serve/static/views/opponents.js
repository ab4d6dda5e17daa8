// Choosing who to play: a level, or any member with any search. Each shows the person's score.

import { $, element } from "../common/dom.js";
import { rounded } from "../common/figures.js";
import { fillSearches, levelOf, onRosterChange, refreshRoster, roster } from "../common/roster.js";
import { recall } from "../common/storage.js";
import { onBoard, resetScores, scoreText, scoredAgents } from "./score.js";

/** The last choice if it is still offered, or else an easy level. */
export function usualOpponent() {
  const remembered = String(recall(onBoard("agent"), ""));
  if (roster.members.some(({ id }) => remembered.startsWith(`${id}@`))) return remembered;
  return (levelOf(remembered) ?? roster.levels[1] ?? roster.levels[0])?.agent ?? (roster.members.length ? "best" : "negamax-2");
}

export class Opponents {
  #agent = null;
  #rules = null;

  constructor(onChoice) {
    $("levels").addEventListener("change", ({ target }) => onChoice(target.value));
    $("custom").addEventListener("change", () => $("member").value && onChoice(`${$("member").value}@${$("search").value}`));
    $("custom").addEventListener("toggle", refreshRoster);
    $("reset-score").addEventListener("click", () => {
      if (confirm(`Forget your score against every opponent${$("chooser").hidden ? "" : ` on ${roster.rules}`}?`)) resetScores();
      this.draw();
    });
    addEventListener("storage", () => this.draw());
    onRosterChange(() => this.#offer());
    fillSearches($("search"), 0);
    this.#offer();
  }

  draw(agent = this.#agent) {
    if (agent === null) return;
    const level = levelOf(agent);
    for (const input of $("levels").querySelectorAll("input")) {
      input.checked = input.value === level?.agent;
      input.parentNode.querySelector(".score").textContent = scoreText(input.value);
    }
    const [, id, simulations] = level ? [] : agent.match(/^([^@~]*)(?:@(\d+))?/);
    $("member").value = roster.members.some((member) => member.id === id) ? id : "";
    if (!level && agent !== this.#agent) {
      $("custom").open = true;
      fillSearches($("search"), Number(simulations ?? 0));
    }
    $("about-opponent").textContent = level ? describe(level) : `You are playing ${agent}.`;
    const others = scoredAgents().filter((each) => !levelOf(each));
    $("other-scores").replaceChildren(...others.sort().map((each) => element("li", {}, `${each}: ${scoreText(each)}`)));
    this.#agent = agent;
  }

  #offer() {
    if (this.#rules !== roster.rules) [this.#rules, this.#agent, $("custom").open] = [roster.rules, null, false];
    const rows = roster.levels.map(({ name, agent, elo }) =>
      element(
        "label",
        {},
        element("input", { type: "radio", name: "level", value: agent }),
        element("span", { class: "name" }, name),
        elo !== null && element("small", { class: "elo" }, `${rounded(elo)} Elo`),
        element("small", { class: "score" }),
      ),
    );
    const focused = $("levels").contains(document.activeElement);
    $("levels").replaceChildren(...rows);
    $("member").replaceChildren(new Option("Choose…", ""), ...roster.members.map(({ id }) => new Option(id, id)));
    this.draw();
    if (focused) $("levels").querySelector(":checked")?.focus({ preventScroll: true });
  }
}

function describe({ description, elo_low, elo_high }) {
  const interval = elo_low === null ? "" : `Its Elo is ${rounded(elo_low)} to ${rounded(elo_high)}, with 95% confidence.`;
  return `${description} ${interval}`.trim();
}
