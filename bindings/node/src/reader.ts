import { Decimal } from './decimal';
import { EventError, RowmatchError } from './errors';
import { textAt } from './texts';
import { Status, Tag } from './wire';

/** Reads a reply. */
export class Reader {
  readonly bytes: Buffer;
  readonly view: DataView;
  at = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Reads the status, and throws what it calls for. */
  checked(): this {
    const status = this.byte();
    if (status !== Status.Ok) throw this.failure(status, null);
    return this;
  }

  failure(status: number, position: number | null): RowmatchError {
    return status === Status.EventFailed
      ? new EventError(this.value() as { message: string }, position)
      : new RowmatchError(this.text());
  }

  byte(): number {
    return this.view.getUint8(this.at++);
  }

  count(): number {
    const start = this.at;
    this.at = start + 4;
    return this.view.getInt32(start, true);
  }

  text(): string {
    const length = this.count();
    const start = this.at;
    this.at = start + length;
    return textAt(this.bytes, this.view, start, length);
  }

  /** Any value but a record, whose names are not in the reply. */
  value(): unknown {
    const start = this.at + 1;
    const tag = this.byte();
    if (tag === Tag.Double) {
      this.at = start + 8;
      return this.view.getFloat64(start, true);
    }
    if (tag === Tag.String) return this.text();
    if (tag <= Tag.True) return tag === Tag.Null ? null : tag === Tag.True;
    return tag === Tag.Int ? this.count() : this.rarerValue(tag);
  }

  private rarerValue(tag: number): unknown {
    switch (tag) {
      case Tag.Long: {
        const number = (this.count() >>> 0) + this.count() * 2 ** 32;
        return Number.isSafeInteger(number) ? number : this.view.getBigInt64(this.at - 8, true);
      }
      case Tag.Decimal:
      case Tag.WideDecimal: {
        const scale = this.count();
        const low = this.bigint();
        const digits = tag === Tag.Decimal ? low : BigInt.asUintN(64, low) + (this.bigint() << 64n);
        return Object.freeze(new Decimal(digits, scale));
      }
      case Tag.List: {
        const items = [];
        for (let left = this.count(); left > 0; left--) items.push(this.value());
        return items;
      }
      case Tag.Object:
        return this.members((reader) => reader.value());
      case Tag.Bytes: {
        const length = this.count();
        this.at += length;
        return Uint8Array.prototype.slice.call(this.bytes, this.at - length, this.at);
      }
      default:
        throw new RowmatchError(`a reply has the tag ${tag}`);
    }
  }

  bigint(): bigint {
    this.at += 8;
    return this.view.getBigInt64(this.at - 8, true);
  }

  members(read: (reader: Reader) => unknown): object {
    const entries = [];
    for (let left = this.count(); left > 0; left--) entries.push([this.text(), read(this)]);
    return Object.fromEntries(entries);
  }
}
