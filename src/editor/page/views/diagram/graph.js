// What a decision and a flow have to supply to be drawn and edited as a diagram.

/** @import { Path, Section } from '../../types.js' */
/** @import { Content } from '../../ui/dom.js' */
/** @import { IconName } from '../../ui/icons.js' */
/** @import { MenuItem } from '../../ui/overlays.js' */

/**
 * @typedef {object} Node
 * @property {Path} path
 * @property {string} name
 * @property {string} kind
 * @property {IconName} icon
 * @property {string} detail The line under its name.
 * @property {string[]} ports What can be read of it. Only one of several needs a name.
 * @property {Section} [section] Its table or filter.
 * @property {boolean} [isStart] Whether it reads nothing.
 * @property {boolean} [isEnd] Whether it stands on the right, with the others of which nothing is read.
 * @property {{tone: string, text: string}} [outcome] What became of the event in Try.
 */

/** @typedef {{node: Node, port: number}} Outlet */
/** @typedef {{from: Outlet, to: Node, isTaken?: boolean, cut: () => unknown}} Edge */

/**
 * @typedef {object} Graph
 * @property {Node[]} nodes
 * @property {Edge[]} edges
 * @property {(from?: Outlet) => (MenuItem & {icon: IconName})[]} additions What can be added, perhaps to read an outlet.
 * @property {(from: Outlet, to: Node) => unknown} connect
 * @property {(node: Node) => unknown} remove
 * @property {(node: Node) => Content} inspect The fields in which it is edited.
 * @property {string} advice How to begin, while there is little to draw.
 */

export {};
