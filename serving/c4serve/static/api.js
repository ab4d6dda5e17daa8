// The service's public routes.

const PATIENCE_MS = 60_000;

export class ServiceError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.temporary = status === 0 || status >= 500;
  }
}

/** Rejects with a ServiceError, or with the signal's reason once that is aborted. */
export async function call(route, { body, method, signal, key } = {}) {
  const timeout = AbortSignal.timeout(PATIENCE_MS);
  let response, reply;
  try {
    response = await fetch(`v1/${route}`, {
      method: method ?? (body ? "POST" : "GET"),
      body: body && JSON.stringify(body),
      headers: key ? { Authorization: `Bearer ${key}` } : {},
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    reply = await response.json();
  } catch {
    // Told apart below: aborted, unreachable, or an answer that isn't ours.
  }
  signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  if (!response || response.ok) throw new ServiceError("The service can't be reached.", 0);
  const cause = reply?.error?.message;
  if (response.status === 503 && (reply?.error?.code ?? "overloaded") === "overloaded") {
    throw new ServiceError(`The service is busy${cause ? `: ${cause}` : ""}.`, 503);
  }
  const text = cause ?? `the service failed with status ${response.status}`;
  throw new ServiceError(`${text[0].toUpperCase()}${text.slice(1)}.`, response.status);
}
