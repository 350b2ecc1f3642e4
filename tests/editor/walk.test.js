// The random walk. `ROWMATCH_SEEDS=100` takes more of them.

import { test } from 'node:test';
import { edit } from './support.js';
import { FILES, walk } from './walk.js';

for (let seed = 1; seed <= Number(process.env.ROWMATCH_SEEDS ?? 2); seed++) {
  test(`the saved files hold what was typed, and every other byte (seed ${seed})`, async (t) => {
    await walk(await edit(t, FILES), seed, 50);
  });
}
