// V8 is only quick at a property whose name is in the code, so each type gets functions of its own.

import { compileFunction } from 'node:vm';

/** The function that `source` spells, which sees the members of `scope` by their names. */
export function generate<F>(source: string, scope: Record<string, unknown>): F {
  const make = compileFunction(`'use strict'; return ${source};`, Object.keys(scope));
  return make(...Object.values(scope));
}

/** A name of the model as a literal. No other text of a model gets into code. */
export function quoted(name: string): string {
  return JSON.stringify(name);
}
