// Packs a release: a package with the native module of each platform, and the package `rowmatch`,
// which depends on them all. npm then installs only the one that fits the machine.
//
//   npm run release -- LIBRARIES OUT      LIBRARIES has a folder for each platform

import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { copyLicenses, copyModule, here } from './files.mjs';

const SYSTEMS = {
  linux: { os: ['linux'], libc: ['glibc'] },
  'linux-musl': { os: ['linux'], libc: ['musl'] },
  macos: { os: ['darwin'] },
  windows: { os: ['win32'] },
};
const PROCESSORS = { x86_64: { cpu: ['x64'] }, aarch64: { cpu: ['arm64'] } };

const [libraries, out] = process.argv.slice(2).map((path) => resolve(path));
const { scripts, devDependencies, files, ...main } = JSON.parse(
  readFileSync(join(here, 'package.json'), 'utf8'),
);

function pack(manifest, fill) {
  const folder = mkdtempSync(join(tmpdir(), 'rowmatch-'));
  try {
    fill(folder);
    copyLicenses(folder);
    writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
    const options = ['--loglevel', 'error', '--pack-destination', out];
    execFileSync('npm', ['pack', ...options], { cwd: folder, stdio: 'inherit' });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const optionalDependencies = {};
for (const platform of readdirSync(libraries)) {
  const [, system, processor] = platform.match(/(.*)-(.*)/);
  const manifest = {
    name: `@rowmatch/${platform}`,
    version: main.version,
    description: `The native module of rowmatch for ${platform}`,
    license: main.license,
    main: 'rowmatch.node',
    ...SYSTEMS[system],
    ...PROCESSORS[processor],
  };
  pack(manifest, (folder) => copyModule(platform, join(libraries, platform), folder));
  optionalDependencies[manifest.name] = manifest.version;
}

pack({ ...main, optionalDependencies }, (folder) => {
  for (const name of readdirSync(join(here, 'dist')).filter((it) => /\.(js|ts)$/.test(it))) {
    cpSync(join(here, 'dist', name), join(folder, 'dist', name));
  }
});
