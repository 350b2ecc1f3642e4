import type { Handle } from './handle';
import { Reader } from './reader';
import { Request, Status } from './wire';
import { Writer } from './writer';

/** How many events the event loop writes or reads at a time, which takes about a millisecond. */
const STEP = 4096;

/** The results of each event. Another thread decides one step while this one reads and writes. */
export async function matchBatch(
  owner: Handle,
  events: Iterable<unknown>,
  asOf: Date | undefined,
  keepsErrors: boolean,
): Promise<unknown[]> {
  // With a share of its own, the batch outlives a close or a replacement.
  const model = owner.share(owner.version);
  const now = asOf ?? model.schema.origin.asOf ?? new Date();
  const outcomes: unknown[] = [];
  const read = (reply: Buffer) => {
    const reader = new Reader(reply).checked();
    while (reader.at < reply.length) {
      const status = reader.byte();
      if (status === Status.Ok) outcomes.push(model.schema.results.read(reader, model.compiled));
      else if (keepsErrors) outcomes.push(reader.failure(status, outcomes.length));
      else throw reader.failure(status, outcomes.length);
    }
  };
  try {
    let running: Promise<Buffer> | undefined;
    for (const request of requests(model, events, now)) {
      const before = running;
      running = model.compiled.serveAsync(request);
      if (before) read(await before);
    }
    if (running) read(await running);
    return outcomes;
  } finally {
    model.close();
  }
}

/** Each request is valid until the next one is asked for. */
function* requests(model: Handle, events: Iterable<unknown>, now: Date): Generator<Buffer> {
  const out = new Writer().tag(Request.Batch).asOf(now);
  const position = out.reserve(4);
  let count = 0;
  for (const event of events) {
    const start = out.reserve(4);
    model.schema.writeEvent(out, event);
    out.endBlob(start);
    out.setCount(position, ++count);
    if (count === STEP) {
      yield out.written();
      [count, out.at] = [0, position + 4];
    }
  }
  if (count > 0) yield out.written();
}
