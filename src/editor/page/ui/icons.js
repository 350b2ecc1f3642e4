// Line icons on a grid of 16 by 16.

import { h } from './dom.js';

const CIRCLE = 'M14.25 8a6.25 6.25 0 1 1-12.5 0 6.25 6.25 0 0 1 12.5 0';
const FRAME =
  'M3.5 2.5h9A1.5 1.5 0 0 1 14 4v8a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 12V4a1.5 1.5 0 0 1 1.5-1.5';

const PATHS = {
  analyze: 'M8 1.75 13 3.5v4c0 3.2-2 5.5-5 6.75-3-1.25-5-3.55-5-6.75v-4zM5.8 7.9l1.6 1.6 2.9-3.2',
  changes: 'M8 2v7M4.5 5.5h7M4.5 13h7',
  check: 'M3.25 8.5l3 3 6.5-7',
  close: 'M4 4l8 8M12 4l-8 8',
  code: 'M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5',
  constant: 'M5.5 2.5l-1 11M11.5 2.5l-1 11M2.5 6h11.5M2 10h11.5',
  decision: 'M1.5 2h4v4h-4zM1.5 10h4v4h-4zM10.5 6h4v4h-4zM5.5 4H8v8H5.5M8 8h2.5',
  dots: 'M3.5 8v.1M8 8v.1M12.5 8v.1',
  examples: 'M2 4l1.3 1.3L5.5 3M8 4.2h6M2 11l1.3 1.3L5.5 10M8 11.2h6',
  file: 'M4 1.75h5l3.5 3.5v9H4zM9 1.75v3.5h3.5',
  formula: 'M12.5 3h-9l5 5-5 5h9',
  input: 'M2 8h8M7 5l3 3-3 3M13.5 3v10',
  result: 'M3.5 14V2.5h9L10.5 5.5l2 3h-9',
  down: 'M8 3v10M4 9l4 4 4-4',
  error: `${CIRCLE}M8 4.8v3.7M8 11.1v.1`,
  export: 'M8 2v8M4.75 7 8 10.25 11.25 7M2.5 11v2.5h11V11',
  filter: 'M2 3h12L9.5 8.5v4l-3 1.5V8.5z',
  flow: 'M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5',
  lock: 'M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2',
  match: `${FRAME}M2 6.2h12M2 9.8h12`,
  more: 'M4.5 6.5 8 10l3.5-3.5',
  ok: `${CIRCLE}M5.4 8.2l1.8 1.8 3.4-3.8`,
  play: 'M4.5 2.75v10.5L13 8z',
  plus: 'M8 3v10M3 8h10',
  redo: 'M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3',
  rules: `${FRAME}M2 6.2h12M7 2.5v11`,
  search: 'M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.3 10.3 13.5 13.5',
  settings:
    'M2 5h7M12 5h2M2 11h2M7 11h7M12 5a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0M7 11a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  undo: 'M5.5 3l-3 3 3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7',
  up: 'M8 13V3M4 7l4-4 4 4',
  warning: 'M8 2.25 14.5 13.5h-13zM8 6.5v3M8 11.5v.1',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const props = { viewBox: '0 0 16 16', 'aria-hidden': 'true' };
  return h('svg.icon', props, h('path', { d: PATHS[name] }));
}
