// The shapes that the page and the server share.

/** @typedef {(string | number)[]} Path The keys that lead to a value of the model file. */
/** @typedef {[number, number]} Span From one position in a string up to another. */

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
 * @property {string | null} stamp That of its content, unless there was no file.
 * @property {object} named How the model said to read it.
 * @property {string[]} header
 * @property {Row[]} rows
 * @property {number} headerNumber The header's row in its text, as a spreadsheet numbers it.
 * @property {Record<number, number>} gaps How many empty lines come before a row.
 * @property {Seal | null} sealed
 * @property {string | null} unreadable
 * @property {Table} opened Its table without any edit.
 * @property {{table: Table, stamp: string | null}} saved What is on the disk, as far as is known.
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
 * @property {string} [subject] What it tests. In a matrix, that is what its heading or its cells do.
 * @property {'from' | 'above' | 'to' | 'below' | 'prefix' | 'side'} [shape] The end of a band, a column of
 *   prefixes, or the first column of a matrix.
 */

/** @typedef {{text: string, type: string}} Completion */
/** @typedef {{name: string, path: string[], type: string, choices: string[]}} Field A nested name has dots. */

/**
 * What the engine knows of an input, a section or a step.
 * @typedef {object} Scope
 * @property {Path} path
 * @property {string | null} source The id of its table's source.
 * @property {Field[]} form The fields in which an event is typed.
 * @property {Field[]} fields Every field that a condition can name.
 * @property {Completion[]} completions
 * @property {Record<string, string>} types That of what each condition tests.
 */

/**
 * A table or filter, or a list or examples that are kept in a table file. Its `name` is what the
 * engine calls it, unless it is the whole model.
 * @typedef {Scope & {kind: 'rules' | 'match' | 'filter' | 'list' | 'examples', name: string | null, file?: string}} Section
 */

/** @typedef {{path: Path, line: number, type: string | null, reads: string[]}} Part A member of `[input]`, `[tables]` and so on. */
/** @typedef {{scopes: Scope[], parts: Part[]}} Outline */

/** @typedef {{path: Path, to: string | null}} Renaming Without a new name, it is a removal. */

/**
 * All that undo brings back. An edit makes a new state at once. The server then *settles* it: it
 * writes the changes into the text, and tells what follows from that.
 * @typedef {object} State
 * @property {string} text The model file.
 * @property {Change[]} changes What is not in the text yet.
 * @property {(Renaming & {unlessUsed?: boolean})[]} renamings Those whose uses have yet to be followed.
 * @property {any} settings The text as values, changes included. A number or date is `{$raw: '1.50'}`.
 * @property {Table[]} tables
 * @property {Outline} outline Until it is settled, that of an earlier state.
 * @property {boolean} isSettled
 * @property {boolean} isBroken Whether the text is not even TOML, so that the settings are old.
 */

/**
 * `remove` takes the comments of a key along, and `clear` leaves them.
 * @typedef {{op: 'set', path: Path, value: unknown} | {op: 'remove' | 'clear', path: Path}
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
 * @property {string} [table] The id of its table's source.
 * @property {number} [row] As a spreadsheet numbers it.
 * @property {number} [column] The key of its column.
 * @property {number} [id] The id of its row, which the page adds.
 */

/**
 * @typedef {object} Workspace
 * @property {string} name
 * @property {string} folder
 * @property {string[]} types Those that are named by one word.
 * @property {string[]} zones
 */

export {};
