// The functions of the crate in `native`.

import { existsSync } from 'node:fs';
import { join } from 'node:path';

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

const platform = `${process.platform}-${process.arch}`;
const file = join(__dirname, platform, 'rowmatch.node');
if (!existsSync(file)) {
  throw new Error(`this package of rowmatch has no native module for ${platform}`);
}

export const native: Native = require(file);
