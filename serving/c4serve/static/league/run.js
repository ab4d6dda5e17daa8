// One run's report, as the service gives it. It is asked for again and again, so it grows as the run does.

import { call } from "../common/api.js";
import { $, element, redraw, setText, table } from "../common/dom.js";
import { counted, percent, rounded } from "../common/figures.js";
import { followBoard, linkTo } from "../common/navigation.js";
import { newId } from "../common/storage.js";
import { rulesNamed } from "../game/rules.js";
import { drawCurves } from "./curves.js";
import { drawMatrix } from "./matrix.js";
import { distance, mistakeRate } from "./ratings.js";
import { Screen, keepUp } from "./screen.js";
import { settingsList } from "./words.js";

const [TRAINING_POLL_MS, IDLE_POLL_MS] = [3000, 15_000];

export class Run extends Screen {
  #name = null; // Of the run that is drawn.
  #report = null;

  static stateFrom({ run = "" }) {
    return { id: newId(), run };
  }

  constructor(state) {
    super(state, "run-title");
    // A curve is drawn at its true size, so that its words can be read on a phone.
    new ResizeObserver(() => this.#report && !$("run").hidden && drawCurves(this.#report)).observe($("run-width"));
  }

  get link() {
    return { view: "run", run: this.state.run };
  }

  start(signal) {
    if (this.#name !== this.state.run) this.#drawNothing("Reading the run. The first time, its mistakes are counted…");
    this.#name = this.state.run;
    setText($("run-title"), `Run ${this.#name}`);
    keepUp(() => this.#refresh(signal), () => (this.#report?.training ? TRAINING_POLL_MS : IDLE_POLL_MS), signal);
  }

  async #refresh(signal) {
    try {
      const report = await call(`runs/${encodeURIComponent(this.#name)}`, { signal });
      if (JSON.stringify(report) !== JSON.stringify(this.#report)) this.#draw(report);
      if (report.rules !== this.rules.name) followBoard(rulesNamed(report.rules));
    } catch (error) {
      if (error.temporary !== false) throw error;
      this.#drawNothing(error.message);
    }
  }

  #drawNothing(reason) {
    this.#report = null;
    $("run-report").hidden = true;
    $("findings").replaceChildren();
    setText($("run-state"), reason);
  }

  #draw(report) {
    const { members, pruned, training, findings, settings, play } = (this.#report = report);
    const rules = rulesNamed(report.rules);
    const size = counted(members.length, "member") + (pruned.length ? `, and ${pruned.length} pruned` : "");
    setText($("run-state"), `${size}.${training ? " It is still training, and this page keeps up." : ""}`);
    redraw($("findings"), ...findings.map((finding) => element("li", {}, finding)));
    $("run-report").hidden = false;
    drawCurves(report);
    drawMatrix(rules, report);
    redraw($("run-members"), membersTable(rules, report));
    redraw($("run-play"), ...play.map((each) => howItPlays(rules, each)));
    $("run-play").parentNode.hidden = !play.length;
    redraw($("run-settings"), settingsList(settings));
    $("run-settings").parentNode.hidden = !Object.keys(settings).length;
  }
}

function membersTable(rules, { members, pruned, strongest, axis, no_mistakes_because }) {
  const figure = ([value, interval]) => element("span", {}, `${value} `, element("small", {}, interval));
  const row = (member) => {
    const { id, trial, retired, problem } = member;
    const isPruned = pruned.includes(member);
    const notes = [trial && `trial ${trial}`, id === strongest && "strongest", isPruned && "pruned", retired && "retired", problem && `can't play: ${problem}`];
    const name = element("span", {}, isPruned ? id : linkTo(rules, "games", { of: `${id}@0` }, id), element("small", {}, ` ${notes.filter(Boolean).join(", ")}`));
    return [name, axis === "cpu_minutes" && rounded(member.cpu_minutes, 1), figure(distance(member, "elo")), !no_mistakes_because && figure(mistakeRate(member))];
  };
  const heads = ["Member", axis === "cpu_minutes" && "CPU minutes", "Elo", !no_mistakes_because && "Mistakes"];
  const rows = [...members, ...pruned].sort((a, b) => a.number - b.number).map(row);
  return table(heads.filter(Boolean), rows.map((cells) => cells.filter(Boolean)));
}

function howItPlays(rules, { id, first_moves, game_length, mistakes }) {
  const bar = (share, index) => {
    const fill = element("span", { class: "fill" });
    fill.style.height = `${3 * share}rem`;
    return element("li", {}, element("b", {}, element("span", { class: "unseen" }, "Column "), `${index + 1} `), fill, element("small", {}, percent(share)));
  };
  const kind = ({ label, mistakes, moves, played, lesson }) => {
    const example = { moves: moves + played, opening: moves.length, about: `${id} played column ${played}. ${lesson.reason}` };
    return element("li", {}, linkTo(rules, "analysis", example, label), `: ${mistakes}`);
  };
  return element(
    "div",
    { id: `play-of-${id}` },
    element("h3", {}, id),
    element("ol", { class: "first-moves", "aria-label": `The first moves of ${id}` }, ...first_moves.map(bar)),
    element("p", {}, `Its games against itself last ${rounded(game_length, 1)} moves.`),
    mistakes.length > 0 && element("ul", { "aria-label": `The mistakes of ${id}` }, ...mistakes.map(kind)),
  );
}
