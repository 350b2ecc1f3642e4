// The tests import the package by its name, so they also run on an installed copy in another folder.

import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Model } from 'rowmatch';

export const checkout = process.env.CHECKOUT ?? fileURLToPath(new URL('../../..', import.meta.url));
export const example = (path) => join(checkout, 'examples', path);

export const FARES = `input.age = "int"
rules = { table = "fares.csv", conditions = ["age"], actions.fare = "int" }`;

export function fares(rows) {
  return Model.load({ text: FARES, tables: { 'fares.csv': `age,fare\n${rows}\n` } });
}

/** A decision whose result `y` is its input `x`. */
export function echoModel(type, options) {
  return Model.load(
    { text: `input.x = '${type}'\nresult.y = { type = '${type}', value = 'x' }` },
    options,
  );
}

export function echo(type, x, options) {
  return echoModel(type, options).match({ x })[0].y;
}

export async function until(condition) {
  for (const end = Date.now() + 60_000; !condition(); ) {
    if (Date.now() > end) throw new Error(`still not ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}
