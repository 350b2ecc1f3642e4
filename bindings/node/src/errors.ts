/** The base of rowmatch's errors. */
export class RowmatchError extends Error {
  override name = 'RowmatchError';
}

/** A model is invalid, or cannot replace another. The message has every reason with its place. */
export class ModelError extends RowmatchError {
  override name = 'ModelError';
}

export type EventErrorKind = 'input' | 'failed' | 'conflict' | 'period' | 'limit' | 'unmatched';

/** An event does not fit the input, or a rule failed on it. Parts that do not apply are null. */
export class EventError extends RowmatchError {
  override name = 'EventError';
  declare readonly kind: EventErrorKind;
  /** The field that is to blame, such as `lines[2].price`. */
  declare readonly field: string | null;
  declare readonly table: string | null;
  /** The number of the row or the id of the rule that failed. */
  declare readonly row: number | bigint | null;
  /** The step of a flow, or the part of a decision, in which it failed. */
  declare readonly step: string | null;
  /** In a batch, the position of the event, from 0. */
  readonly position: number | null;

  /** @internal */
  constructor({ message, ...parts }: { message: string }, position: number | null) {
    super(position === null ? message : `event ${position}: ${message}`);
    Object.assign(this, parts);
    this.position = position;
  }
}
