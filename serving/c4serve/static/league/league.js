// The League view: the ladder, the form for two agents, how people fare, and the matches.

import { $ } from "../common/dom.js";
import { onRosterChange, refreshRoster } from "../common/roster.js";
import { Arena } from "./arena.js";
import { Ladder } from "./ladder.js";
import { Matches } from "./matches.js";
import { followPeople } from "./people.js";
import { Screen } from "./screen.js";

export class League extends Screen {
  link = { view: "league" };
  #ladder = new Ladder();
  #matches = new Matches();
  #arena = new Arena(() => $("league").hidden || this.#matches.follow(0));

  constructor() {
    super(null, "ladder-title");
    const draw = () => {
      this.#ladder.draw();
      this.#arena.offerAgents();
    };
    onRosterChange(draw);
    draw();
  }

  start(signal) {
    refreshRoster();
    this.#matches.follow();
    followPeople(signal);
  }

  leave() {
    super.leave();
    this.#matches.stop();
    this.#arena.stopWaiting();
  }
}
