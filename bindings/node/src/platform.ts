import { existsSync, readFileSync } from 'node:fs';

const SYSTEMS: Record<string, string> = { darwin: 'macos', win32: 'windows' };
const PROCESSORS: Record<string, string> = { x64: 'x86_64', arm64: 'aarch64' };

/** Asks what this process has loaded, since a system with glibc may have musl installed too. */
function runsOnMusl(): boolean {
  const maps = '/proc/self/maps';
  return existsSync(maps) && readFileSync(maps, 'latin1').includes('/ld-musl-');
}

const system = runsOnMusl() ? 'linux-musl' : (SYSTEMS[process.platform] ?? process.platform);

/** The name that a release has for this system and processor, such as `linux-musl-aarch64`. */
export const platform = `${system}-${PROCESSORS[process.arch] ?? process.arch}`;
