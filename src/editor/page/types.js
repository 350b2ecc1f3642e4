// The shapes that the page and the server share.

/** @typedef {(string | number)[]} Path The keys that lead to a value of the model file. */
/** @typedef {[number, number]} Span From one position in a string up to another. */
/** @typedef {'rules' | 'match' | 'filter'} RuleKind */

/**
 * A row never changes: an edit makes another with the same id. Rows of the file are numbered from
 * 0, and new ones after them.
 * @typedef {object} Row
 * @property {number} id
 * @property {(string | undefined)[]} cells By the key of their column.
 */

/** @typedef {{key: number, name: string}} Column The key of a file's column is its position. */

/**
 * A table file as it was opened.
 * @typedef {object} Source
 * @property {string} id
 * @property {string} file
 * @property {string | null} sheet
 * @property {string[]} header
 * @property {Row[]} rows
 * @property {number} headerNumber The header's row in its text, as a spreadsheet numbers it.
 * @property {Record<number, number>} gaps How many empty lines come before a row.
 * @property {Seal | null} sealed
 * @property {string | null} unreadable
 */

/**
 * What is known of a file that is never rewritten.
 * @typedef {object} Seal
 * @property {string} what Such as `an Excel workbook`.
 * @property {number} headerNumber The header's row in the file itself.
 * @property {string} copy A free name for a copy.
 * @property {string | null} emptyString The marker of the empty string, if the copy needs a new one.
 */

/** @typedef {{source: Source, file: string, columns: Column[], rows: Row[]}} Table */

/**
 * What the model makes of a column.
 * @typedef {object} Use
 * @property {'condition' | 'action' | 'data' | 'matrix' | 'id' | 'priority' | 'enabled' | 'description'} role
 * @property {string} name What the model calls it.
 * @property {Path} path Where it is declared.
 * @property {string} type
 */

/** @typedef {{text: string, type: string}} Completion */

/**
 * One table or filter: the whole model, or a step of a flow.
 * @typedef {object} Section
 * @property {Path} path
 * @property {RuleKind} kind
 * @property {string | null} file
 * @property {string | null} sheet
 * @property {Record<number, Use>} uses By the key of the column.
 * @property {Field[]} fields Every field that a condition can name.
 * @property {Field[]} form The fields in which an event is typed.
 * @property {Completion[]} completions
 */

/** @typedef {{name: string, path: string[], type: string, choices: string[]}} Field A nested name has dots. */
/** @typedef {{name: string, kind: string, sources: string[], path: Path, offset: number}} FlowNode */

/**
 * @typedef {object} Outline
 * @property {boolean} isFlow
 * @property {any} settings The model file. A number or a date is `{$raw: 'as it is written'}`.
 * @property {Section[]} sections
 * @property {{name: string, path: Path, form: Field[]}[]} inputs
 * @property {FlowNode[]} nodes
 */

/** @typedef {{text: string, outline: Outline, tables: Table[]}} State All that undo brings back. */

/**
 * @typedef {{op: 'set', path: Path, value: unknown} | {op: 'remove', path: Path}
 *   | {op: 'rename', path: Path, to: string} | {op: 'swap', path: Path, with: string | number}} Change
 */

/**
 * @typedef {object} Problem
 * @property {'error' | 'warning'} severity
 * @property {string} message
 * @property {string | null} help
 * @property {Path} [path] The value of the model file that it is in.
 * @property {Span} [span] Its place in the model file.
 * @property {Span} [inner] Its place in the string at `path`.
 * @property {number} [table] The position of its table.
 * @property {number} [row] As a spreadsheet numbers it.
 * @property {number} [column] The key of its column.
 * @property {number} [id] The id of its row, which the page adds.
 */

/**
 * @typedef {object} Workspace
 * @property {string} name
 * @property {string} folder
 * @property {Record<string, string | null>} stamps What each file held when it was last seen.
 * @property {string[]} types Those that are named by one word.
 * @property {string[]} zones
 */

export {};
