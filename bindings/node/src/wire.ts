// The numbers of the format that the crate `rowmatch-wire` defines, and the types that it describes.

export enum Tag {
  Null = 0,
  False = 1,
  True = 2,
  Int = 3,
  Long = 4,
  Double = 5,
  Decimal = 6,
  String = 7,
  Instant = 11,
  List = 13,
  Record = 14,
  Partial = 15,
  Absent = 16,
  Json = 17,
  Refused = 18,
  WideDecimal = 20,
  Object = 22,
  Bytes = 23,
}

export enum Request {
  Match = 0,
  Decide = 1,
  Batch = 2,
  Why = 3,
  Constants = 4,
  Describe = 5,
  Files = 6,
}

export enum Status {
  Ok = 0,
  EventFailed = 1,
}

export interface Type {
  /** The name of a scalar, or `list`, `record` or `map`. */
  kind: string;
  /** How a model spells it. */
  text: string;
  element?: Type;
}

export interface RecordType extends Type {
  names: string[];
  fields: Type[];
}

export interface Description {
  hash: string;
  warnings: string;
  input: RecordType;
  output: RecordType;
  outputs: { name: string; type: RecordType }[];
  ports: string[];
  /** The fields of the results of each output, and which of them are the same for a whole row. */
  layouts: { type: RecordType; constant: boolean[] }[];
  /** The rows up to this number come without their constants. */
  keptRows: number;
}

export function isRecord(type: Type): type is RecordType {
  return type.kind === 'record';
}
