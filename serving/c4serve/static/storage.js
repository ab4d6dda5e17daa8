// What the browser keeps: scores and settings. The page works without it.

export function recall(name, fallback) {
  try {
    return JSON.parse(localStorage.getItem(`c4league:${name}`)) ?? fallback;
  } catch {
    return fallback;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`c4league:${name}`, JSON.stringify(value));
  } catch {
    // Storage is off or full.
  }
}

export function scoreAgainst(agent) {
  return { won: 0, drawn: 0, lost: 0, ...recall(`score:${agent}`, {}) };
}

export function addResult(agent, result) {
  const score = scoreAgainst(agent);
  remember(`score:${agent}`, { ...score, [result]: score[result] + 1 });
}
