export { Decimal } from './decimal';
export { EventError, type EventErrorKind, ModelError, RowmatchError } from './errors';
export { LiveModel, type WatchOptions } from './live';
export { Model } from './model';
export type { LoadOptions, Source } from './options';
export {
  type BatchOptions,
  type CallOptions,
  type Decision,
  type Explanation,
  type Result,
  Rules,
  type Value,
} from './rules';
