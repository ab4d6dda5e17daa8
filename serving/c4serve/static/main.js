// Start-up, and moving between the two views.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { drawLadder } from "./ladder.js";
import { currentView, gameFromAddress, writeView } from "./link.js";
import { buildArena, offerAgents, refreshMatches } from "./matches.js";
import { attempt } from "./notice.js";
import { Play } from "./play.js";
import { recall } from "./storage.js";

let play;
let toWatch; // Two agents that were picked before start-up had finished.

function showView() {
  for (const view of ["play", "league"]) {
    $(view).hidden = view !== currentView();
    $(`to-${view}`).ariaCurrent = $(view).hidden ? null : "page";
  }
  if (currentView() === "league") {
    attempt(async () => {
      const { members } = await call("members");
      drawLadder(members);
      offerAgents(members);
      await refreshMatches();
    });
  }
}

function goTo(view) {
  writeView(view);
  showView();
}

async function start() {
  const [{ levels }, { members }] = await Promise.all([call("levels"), call("members")]);
  const remembered = String(recall("agent", ""));
  const stillHere = members.some(({ id }) => remembered.startsWith(`${id}@`));
  const easy = (levels[1] ?? levels[0])?.agent ?? (members.length ? "best" : "negamax-2");
  play = new Play(await gameFromAddress(stillHere ? remembered : easy), levels, members);
  if (toWatch) play.watch(...toWatch);
}

for (const view of ["play", "league"]) {
  $(`to-${view}`).addEventListener("click", (event) => {
    event.preventDefault();
    goTo(view);
  });
}
addEventListener("popstate", () => {
  showView();
  play?.update(); // An older entry of the history holds an older state of the game.
});
buildArena((first, second) => {
  goTo("play");
  if (play) play.watch(first, second);
  else toWatch = [first, second];
});
showView();
attempt(start);
