// Builds the native module and puts it in dist, in a folder for this system and processor.
//
//   npm run build                            a release build
//   npm run build -- --profile dev           with another profile of cargo
//   npm run build -- --native-dir FOLDER     with the library that is already in FOLDER

import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const here = fileURLToPath(new URL('.', import.meta.url));
const root = resolve(here, '../..');
const { values } = parseArgs({
  options: { profile: { type: 'string', default: 'release' }, 'native-dir': { type: 'string' } },
});

function build() {
  const target = resolve(process.env.CARGO_TARGET_DIR ?? join(root, 'target'));
  const options = ['--package', 'rowmatch-node', '--profile', values.profile];
  execFileSync('cargo', ['build', ...options, '--target-dir', target], { stdio: 'inherit' });
  return join(target, values.profile === 'dev' ? 'debug' : values.profile);
}

const names = { darwin: 'librowmatch_node.dylib', win32: 'rowmatch_node.dll' };
const library = join(
  values['native-dir'] ?? build(),
  names[process.platform] ?? 'librowmatch_node.so',
);
const folder = join(here, 'dist', `${process.platform}-${process.arch}`);
// A process that has the old file loaded would crash if it were overwritten.
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
copyFileSync(library, join(folder, 'rowmatch.node'));
for (const name of ['LICENSE-APACHE', 'LICENSE-MIT']) {
  copyFileSync(join(root, name), join(here, 'dist', name));
}
