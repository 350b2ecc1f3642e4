// What goes into a package beside the compiled TypeScript.

import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const here = fileURLToPath(new URL('.', import.meta.url));
export const root = join(here, '../..');

/** Copies the library that cargo has built in `from` to `to`, under the name that Node loads. */
export function copyModule(platform, from, to) {
  const names = { macos: 'librowmatch_node.dylib', windows: 'rowmatch_node.dll' };
  const name = names[platform.split('-')[0]] ?? 'librowmatch_node.so';
  copyFileSync(join(from, name), join(to, 'rowmatch.node'));
}

export function copyLicenses(to) {
  for (const name of ['LICENSE-APACHE', 'LICENSE-MIT']) {
    copyFileSync(join(root, name), join(to, name));
  }
}
