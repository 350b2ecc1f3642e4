// The functions of the crate in `native`.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { platform } from './platform';

/** One owner's share of a compiled model. */
export interface Compiled {
  serve(request: Uint8Array): Buffer;
  serveAsync(request: Uint8Array): Promise<Buffer>;
  /** Its result answers the request in `buffer` in place, or returns a reply that is too long. */
  shortcut(buffer: Uint8Array): () => Buffer | undefined;
  share(): Compiled;
  objectionToReplacing(old: Compiled): string | null;
  watch(report: (change: Loading) => void): { close(): void };
  close(): void;
}

/** A new model, or why there is none. */
export type Loading = Compiled | string;

interface Native {
  load(request: Uint8Array): Loading;
  loadAsync(request: Uint8Array): Promise<Loading>;
  fieldMeant(request: Uint8Array): number;
}

/** A build from a checkout holds its native module, and a release has it in another package. */
function findModule(): string {
  const own = join(__dirname, platform, 'rowmatch.node');
  if (existsSync(own)) return own;
  const name = `@rowmatch/${platform}`;
  try {
    return require.resolve(name);
  } catch (cause) {
    const advice = `install ${name} from the same release, or build rowmatch on this machine`;
    throw new Error(`rowmatch has no native module for ${platform}: ${advice}`, { cause });
  }
}

export const native: Native = require(findModule());
