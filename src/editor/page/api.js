// Requests to the server. Addresses are relative, so each carries the token in the page's own.

/** The server refused a request, or did not answer. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status  */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const NO_ANSWER = 0;
/** A file is no longer what the page last saw. */
export const CONFLICT = 409;
/** The server is a later run, which does not know what the request refers to. */
export const FORGOTTEN = 410;

/** What the token of any run follows from; see `address.rs`. */
let key = '';

/** @param {string} told */
export function rememberKey(told) {
  key = told;
}

/** Moves the page to the address of another run. Tells whether that is a new one.
 * @param {string | null} run */
async function follow(run) {
  if (!key || !run) return false;
  const text = new TextEncoder().encode(`${key} ${location.port || 80} ${run}`);
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', text), 0, 16);
  const token = Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
  history.replaceState(null, '', `/${token}/`);
  return true;
}

/** @param {string} name @param {unknown} content A file, or else what goes as JSON. */
export async function request(name, content) {
  const body = content instanceof Blob ? content : JSON.stringify(content);
  const send = () => fetch(`api/${name}`, { method: 'POST', body }).catch(() => null);
  let response = await send();
  if (response?.status === 403 && (await follow(response.headers.get('rowmatch-run')))) {
    response = await send();
  }
  // The connection can also be cut halfway through the answer.
  const answer = response?.status !== 403 && (await response?.blob().catch(() => null));
  if (!response || !answer) throw new Refusal('The editor does not answer.', NO_ANSWER);
  if (!response.ok) throw new Refusal(await answer.text(), response.status);
  return answer;
}

/** @param {string} name @param {unknown} body @returns {Promise<any>} */
export async function call(name, body) {
  return JSON.parse(await (await request(name, body)).text());
}

/**
 * As `call`, for an answer with values of events. A number that JavaScript would round or respell,
 * such as a long or `1.50`, comes as `{$raw: '1.50'}`.
 * @param {string} name @param {object} body @returns {Promise<any>}
 */
export async function callExactly(name, body) {
  const text = await (await request(name, body)).text();
  const keep = (/** @type {string} */ token) =>
    token.startsWith('"') || String(Number(token)) === token ? token : `{"$raw":"${token}"}`;
  return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, keep));
}
