// Requests to the server. Addresses are relative, so each carries the token in the page's own.

/** The server refused a request, or did not answer. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status 0 if there was no answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} name @param {object} body */
export async function request(name, body) {
  const options = { method: 'POST', body: JSON.stringify(body) };
  const response = await fetch(`api/${name}`, options).catch(() => null);
  // A server that does not know the token is another run of the editor.
  if (!response || response.status === 403) throw new Refusal('The editor has stopped.', 0);
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

/** @param {string} name @param {object} body @returns {Promise<any>} */
export async function call(name, body) {
  return (await request(name, body)).json();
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
