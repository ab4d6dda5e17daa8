// Choosing who to play: a level, any member with any search, or an entrant. Each shows the person's score.

import { $, element } from "../common/dom.js";
import { rounded } from "../common/figures.js";
import { memberOptions } from "../common/picker.js";
import { agentOf, fillSearches, hasMember, levelOf, memberOf, onRosterChange, refreshRoster, roster } from "../common/roster.js";
import { recall } from "../common/storage.js";
import { onBoard, resetScores, scoreText, scoredAgents } from "./score.js";

/** The last choice if it is still offered, or else an easy level. */
export function usualOpponent() {
  const remembered = String(recall(onBoard("agent"), ""));
  const member = memberOf(remembered.split("@")[0]);
  if (member && !member.problem) return remembered;
  return (levelOf(remembered) ?? roster.levels[1] ?? roster.levels[0])?.agent ?? (hasMember(roster.rules) ? "best" : "negamax-2");
}

export class Opponents {
  #agent = null;
  #rules = null;

  constructor(onChoice) {
    $("levels").addEventListener("change", ({ target }) => onChoice(target.value));
    const chooseMember = () => $("member").value && onChoice(agentOf(memberOf($("member").value), $("search").value));
    for (const id of ["member", "search"]) $(id).addEventListener("change", chooseMember);
    $("member-filter").addEventListener("input", () => this.#offerMembers(this.#agent));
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
    const [id, simulations] = partsOf(agent);
    if (agent !== this.#agent) this.#offerMembers(agent);
    const { entrant } = memberOf(id) ?? {};
    $("search").disabled = Boolean(entrant);
    if (!level && agent !== this.#agent) {
      $("custom").open = true;
      fillSearches($("search"), Number(simulations ?? 0));
    }
    $("about-opponent").textContent = level ? describe(level) : `You are playing ${agent}${entrant ? ", a bot that somebody entered" : ""}.`;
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
    this.#offerMembers(this.#agent);
    this.draw();
    if (focused) $("levels").querySelector(":checked")?.focus({ preventScroll: true });
  }

  #offerMembers(agent) {
    const [id = ""] = partsOf(agent ?? "");
    $("member").replaceChildren(new Option("Choose…", ""), ...memberOptions($("member-filter"), id));
    $("member").value = id;
    if ($("member").selectedIndex < 0) $("member").value = "";
  }
}

/** A member's id and its simulations. A level has neither. */
const partsOf = (agent) => (levelOf(agent) ? [] : agent.match(/^([^@~]*)(?:@(\d+))?/).slice(1));

function describe({ description, elo_low, elo_high }) {
  const interval = elo_low === null ? "" : `Its Elo is ${rounded(elo_low)} to ${rounded(elo_high)}, with 95% confidence.`;
  return `${description} ${interval}`.trim();
}
