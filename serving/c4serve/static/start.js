// Start-up.

import { readLink } from "./common/link.js";
import { listenForNavigation, savedEntry, show, views } from "./common/navigation.js";
import { attempt, showNotice } from "./common/notice.js";
import { keepRosterFresh, loadRoster } from "./common/roster.js";
import { ignoreStrayTaps } from "./common/taps.js";
import { League } from "./league/league.js";
import { Analysis } from "./views/analysis.js";
import { Play } from "./views/play.js";
import { Puzzles } from "./views/puzzles.js";
import { upgradeScores } from "./views/score.js";
import { Watch } from "./views/watch.js";

async function start() {
  const saved = savedEntry();
  const [link] = await Promise.all([saved ? null : attempt(readLink), attempt(loadRoster)]);
  upgradeScores();
  for (const [name, View] of Object.entries({ play: Play, watch: Watch, analysis: Analysis, puzzle: Puzzles })) {
    views[name] = new View(saved?.states[name] ?? View.stateFrom(link?.about === name ? link.fields : {}));
  }
  views.league = new League();
  listenForNavigation();
  ignoreStrayTaps();
  keepRosterFresh();
  show((saved ?? link).view);
  if (link?.notice) showNotice(link.notice);
}

start();
