// The league's members, best first and by run. A long list shows its top until the rest is asked for.

import { $, element, redraw, setText } from "../common/dom.js";
import { counted } from "../common/figures.js";
import { linkTo } from "../common/navigation.js";
import { ENTRANTS, badgesOf, byRun, matching } from "../common/picker.js";
import { roster } from "../common/roster.js";
import { recall, remember } from "../common/storage.js";
import { card } from "./card.js";
import { distance, recordInWords } from "./ratings.js";

const [TOP_OF_A_RUN, TOP_OF_A_LIST, TOP_RUNS] = [5, 30, 12];

export class Ladder {
  #whole = new Set(); // The ids of the buttons that have been asked to show all.

  constructor() {
    for (const [id, usually] of [["by-run", true], ["latest-only", false]]) {
      $(id).checked = recall(id, usually);
      $(id).addEventListener("change", ({ target }) => remember(id, target.checked));
    }
    $("ladder-choices").addEventListener("input", () => this.draw());
  }

  draw() {
    const { rules, members } = roster;
    const wanted = $("ladder-filter").value.trim();
    const current = members.filter(({ entrant }) => !entrant || entrant.latest || !$("latest-only").checked);
    const found = matching(current, wanted);
    const top = Math.max(1, ...members.map((member) => member.elo_high ?? 0));
    const list = (name, listed, most) => {
      const isKept = ({ id }) => id === wanted.toLowerCase() || $(`member-${id}`)?.open; // Whatever becomes of its rating.
      const [shown, more] = this.#topOf(listed, most, `more-of-${name}`, name && `in ${name}`, isKept);
      return [element("ol", {}, ...shown.map((member) => item(rules, member, top))), more];
    };
    const group = ([name, listed]) =>
      element("div", { id: `group-${name}`, class: "group" }, heading(rules, name, listed), ...list(name, listed, wanted || name === ENTRANTS ? TOP_OF_A_LIST : TOP_OF_A_RUN));
    const [groups, moreGroups] = this.#topOf(byRun(found), TOP_RUNS, "more-runs", "runs", ([name]) => name === ENTRANTS);
    redraw($("ladder"), ...($("by-run").checked ? [...groups.map(group), moreGroups] : list("", found, TOP_OF_A_LIST)));
    $("latest-only").parentNode.hidden = !members.some(({ entrant }) => entrant);
    const count = found.length ? `Found ${found.length} of ${current.length}.` : `Nothing matches “${wanted}”.`;
    setText($("ladder-count"), members.length ? (wanted ? count : "") : `The league has no members for ${rules}.`);
  }

  /** The items to show, and the button for the rest if there are any. */
  #topOf(items, most, id, what, isKept) {
    if (items.length <= most + 1) return [items, null]; // The button would take as much room as the last.
    const whole = this.#whole.has(id);
    const click = () => {
      this.#whole[whole ? "delete" : "add"](id);
      this.draw();
      if (whole) $(id).scrollIntoView({ block: "nearest" });
    };
    const button = element("button", { id, type: "button", class: "more", click }, `Show ${whole ? `only the top ${most}` : `all ${items.length}`} ${what}`.trim());
    return [items.filter((each, index) => whole || index < most || isKept(each)), button];
  }
}

function heading(rules, name, members) {
  const broken = members.filter(({ problem }) => problem).length;
  const size = counted(members.length, name === ENTRANTS ? "bot" : "member") + (broken ? `; ${broken} can't play` : "");
  return element("h3", {}, name === ENTRANTS ? name : linkTo(rules, "run", { run: name }, `Run ${name}`), " ", element("small", {}, size));
}

/** Its card is made only once it is opened. */
function item(rules, member, top) {
  const id = `member-${member.id}`;
  const fill = () => details.children.length > 1 || details.append(element("div", {}, ...card(rules, member)));
  const details = element("details", { id, toggle: fill }, row(member, top));
  if ($(id)?.open) fill();
  return element("li", { class: member.problem ? "broken" : "" }, details);
}

function row(member, top) {
  const { id, entrant } = member;
  const strength = element("span", { class: "strength" });
  strength.style.width = `${(100 * Math.max(0, member.elo ?? 0)) / top}%`;
  const badges = badgesOf(member).flatMap((badge) => [" ", element("span", { class: "badge" }, badge)]);
  const record = entrant && element("small", {}, ` ${recordInWords(entrant)}${entrant.forfeits ? `, ${counted(entrant.forfeits, "forfeit")}` : ""}`);
  const figure = (name, [value, interval]) =>
    element("span", { class: "elo" }, element("span", { class: "unseen" }, ` ${name} `), `${value} `, element("small", {}, interval));
  return element(
    "summary",
    {},
    element("span", { class: "name" }, id, ...badges, record, strength),
    figure("Elo", distance(member, "elo")),
    figure("from best", member.best ? ["–", ""] : distance(member, "elo_from_best")),
  );
}
