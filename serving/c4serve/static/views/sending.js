// Sending finished games to a service that keeps them. A game waits in the browser until the service has
// answered, and its id makes a second send count for nothing.

import { call } from "../common/api.js";
import { roster } from "../common/roster.js";
import { recall, remember } from "../common/storage.js";

const MOST_WAITING = 50;
const RETRY_MS = 5000;

let busy = false;

export function sendGame(game) {
  if (!roster.keepsGames) return;
  remember("unsent", [...recall("unsent", []), game].slice(-MOST_WAITING));
  sendWaitingGames();
}

/** Nobody is waiting for this, so a failure isn't worth a banner. */
export async function sendWaitingGames() {
  const [game] = recall("unsent", []);
  if (busy || !game || !roster.keepsGames) return;
  busy = true;
  const failure = await call("games", { body: game }).then(() => null, (error) => error);
  if (failure?.temporary) await new Promise((done) => setTimeout(done, RETRY_MS));
  else remember("unsent", recall("unsent", []).filter(({ id }) => id !== game.id));
  busy = false;
  sendWaitingGames();
}
