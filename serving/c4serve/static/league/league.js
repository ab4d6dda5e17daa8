// The League view: the ladder, the form for two agents, and the matches.

import { $ } from "../common/dom.js";
import { onRosterChange, refreshRoster, roster } from "../common/roster.js";
import { Arena } from "./arena.js";
import { drawLadder } from "./ladder.js";
import { Matches } from "./matches.js";

export class League {
  state = null;
  link = { view: "league" };
  #matches = new Matches();
  #arena = new Arena(() => $("league").hidden || this.#matches.follow(0));

  constructor() {
    const draw = () => {
      drawLadder(roster);
      this.#arena.offerAgents();
    };
    onRosterChange(draw);
    draw();
  }

  get rules() {
    return roster.rules;
  }

  enter() {
    refreshRoster();
    this.#matches.follow();
  }

  leave() {
    this.#matches.stop();
    this.#arena.stopWaiting();
  }
}
