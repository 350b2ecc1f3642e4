/** A decimal with more digits than a `number` keeps. It is `digits / 10 ** scale`, exactly. */
export class Decimal {
  constructor(
    readonly digits: bigint,
    readonly scale: number,
  ) {}

  /** All its digits, without an exponent. */
  toString(): string {
    const { digits, scale } = this;
    if (scale <= 0) return String(digits * 10n ** BigInt(-scale));
    const text = String(digits < 0n ? -digits : digits).padStart(scale + 1, '0');
    return `${digits < 0n ? '-' : ''}${text.slice(0, -scale)}.${text.slice(-scale)}`;
  }

  /** The same, since a reader of JSON would round a number. */
  toJSON(): string {
    return this.toString();
  }

  /** The nearest number, which arithmetic and comparisons then use. */
  valueOf(): number {
    return Number(`${this.digits}e${-this.scale}`);
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return `Decimal(${this.toString()})`;
  }
}
