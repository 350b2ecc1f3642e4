// Builds the native module and puts it in dist, in a folder for this system and processor.
//
//   npm run build                            a release build
//   npm run build -- --profile dev           with another profile of cargo
//   npm run build -- --native-dir FOLDER     with the library that is already in FOLDER

import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { platform } from './dist/platform.js';
import { copyLicenses, copyModule, here, root } from './files.mjs';

const { values } = parseArgs({
  options: { profile: { type: 'string', default: 'release' }, 'native-dir': { type: 'string' } },
});

function build() {
  const target = resolve(process.env.CARGO_TARGET_DIR ?? join(root, 'target'));
  const options = ['--package', 'rowmatch-node', '--profile', values.profile];
  execFileSync('cargo', ['build', ...options, '--target-dir', target], { stdio: 'inherit' });
  return join(target, values.profile === 'dev' ? 'debug' : values.profile);
}

const built = values['native-dir'] ?? build();
const folder = join(here, 'dist', platform);
// A process that has the old file loaded would crash if it were overwritten.
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
copyModule(platform, built, folder);
copyLicenses(join(here, 'dist'));
