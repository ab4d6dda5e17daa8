// Start-up.

import { offerBoards } from "./common/chooser.js";
import { readLink } from "./common/link.js";
import { lackOfMembers, listenForNavigation, savedEntry, show, views } from "./common/navigation.js";
import { attempt, showNotice } from "./common/notice.js";
import { keepRosterFresh, loadRoster, onRosterChange, roster } from "./common/roster.js";
import { ignoreStrayTaps } from "./common/taps.js";
import { Games } from "./league/games.js";
import { League } from "./league/league.js";
import { Run } from "./league/run.js";
import { Analysis } from "./views/analysis.js";
import { Play } from "./views/play.js";
import { Puzzles } from "./views/puzzles.js";
import { upgradeScores } from "./views/score.js";
import { sendWaitingGames } from "./views/sending.js";
import { Watch } from "./views/watch.js";

async function start() {
  const saved = savedEntry();
  const link = saved ? null : await attempt(readLink);
  roster.rules = (saved ?? link).rules;
  onRosterChange(upgradeScores);
  onRosterChange(sendWaitingGames);
  await attempt(loadRoster);
  for (const [name, View] of Object.entries({ play: Play, watch: Watch, analysis: Analysis, puzzle: Puzzles, run: Run, games: Games })) {
    views[name] = new View(saved?.states[name] ?? View.stateFrom(link?.about === name ? link.fields : {}));
  }
  views.league = new League();
  listenForNavigation(saved);
  offerBoards();
  ignoreStrayTaps();
  keepRosterFresh();
  show((saved ?? link).view);
  const notice = link && `${link.notice} ${link.view === "puzzle" ? "" : lackOfMembers()}`.trim();
  if (notice) showNotice(notice);
}

start();
