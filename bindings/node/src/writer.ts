import { types } from 'node:util';
import { Tag } from './wire';

/** Up to this length, a loop writes text sooner than a call into Node does. */
const SHORT_TEXT = 48;
const MOST_MILLISECONDS = 8e15;

/** Writes a request. */
export class Writer {
  bytes: Buffer;
  view: DataView;
  /** The length of `bytes`, which is quicker to read. */
  room: number;
  at = 0;

  constructor(bytes: Buffer = Buffer.allocUnsafe(256)) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.room = bytes.length;
  }

  written(): Buffer {
    return this.bytes.subarray(0, this.at);
  }

  /** Makes room for so many bytes, and gives the position of the first. */
  reserve(count: number): number {
    const start = this.at;
    if (start + count > this.room) this.grow(count);
    this.at = start + count;
    return start;
  }

  private grow(count: number): void {
    const { bytes, view, room } = new Writer(Buffer.allocUnsafe(2 * this.at + count));
    bytes.set(this.written());
    Object.assign(this, { bytes, view, room });
  }

  tag(tag: number): this {
    const start = this.reserve(1);
    this.view.setUint8(start, tag);
    return this;
  }

  count(count: number): this {
    this.setCount(this.reserve(4), count);
    return this;
  }

  setCount(position: number, count: number): void {
    this.view.setInt32(position, count, true);
  }

  /** Ends a blob whose count was reserved at `position`. */
  endBlob(position: number): void {
    this.setCount(position, this.at - position - 4);
  }

  blob(content: Uint8Array): this {
    const start = this.count(content.length).reserve(content.length);
    this.bytes.set(content, start);
    return this;
  }

  text(text: string): this {
    const start = this.reserve(4 + 3 * text.length);
    this.at = start + 4 + this.bytes.write(text, start + 4);
    this.endBlob(start);
    return this;
  }

  optionalText(text: string | undefined): this {
    return text === undefined ? this.tag(Tag.Null) : this.tag(Tag.String).text(text);
  }

  texts(texts: string[]): this {
    return texts.reduce((out, text) => out.text(text), this.count(texts.length));
  }

  refusal(why: string): void {
    this.tag(Tag.Refused).text(why);
  }

  /** The time that rules see as now, if there is one. */
  asOf(time: Date | undefined): this {
    if (time === undefined) return this.tag(Tag.Null);
    if (!types.isDate(time) || !(Math.abs(time.getTime()) <= MOST_MILLISECONDS)) {
      throw new TypeError('`asOf` is a valid Date');
    }
    this.instant(time.getTime());
    return this;
  }

  instant(milliseconds: number): void {
    const seconds = Math.floor(milliseconds / 1000);
    const start = this.tag(Tag.Instant).reserve(12);
    this.view.setUint32(start, seconds >>> 0, true);
    this.view.setInt32(start + 4, Math.floor(seconds / 2 ** 32), true);
    this.view.setInt32(start + 8, (milliseconds - seconds * 1000) * 1e6, true);
  }

  number(number: number): void {
    if ((number | 0) === number) {
      const start = this.reserve(5);
      this.view.setUint8(start, Tag.Int);
      this.view.setInt32(start + 1, number, true);
    } else {
      this.double(number);
    }
  }

  double(number: number): void {
    const start = this.reserve(9);
    this.view.setUint8(start, Tag.Double);
    this.view.setFloat64(start + 1, number, true);
  }

  bigint(number: bigint): void {
    if (BigInt.asIntN(64, number) === number) {
      const start = this.tag(Tag.Long).reserve(8);
      this.view.setBigInt64(start, number, true);
    } else {
      this.tag(Tag.Json).text(String(number));
    }
  }

  string(text: string): void {
    const length = text.length;
    if (length <= SHORT_TEXT) {
      const start = this.reserve(5 + length);
      const view = this.view;
      let all = 0;
      for (let i = 0; i < length; i++) {
        const letter = text.charCodeAt(i);
        all |= letter;
        view.setUint8(start + 5 + i, letter);
      }
      view.setUint8(start, Tag.String);
      view.setInt32(start + 1, length, true);
      if (all < 0x80) return;
      this.at = start;
    }
    this.unicode(Tag.String, text);
  }

  /** Writes any text. Node would put another character in the place of a broken one. */
  unicode(tag: Tag, text: string): void {
    if (text.isWellFormed()) this.tag(tag).text(text);
    else this.refusal('the string has half of a surrogate pair');
  }
}
