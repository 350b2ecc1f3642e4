// What the grid says about a column.

import { valueAt } from '../model/store.js';
import { isBandEnd } from '../model/uses.js';

/** @import { Section, Use } from '../types.js' */

/** @type {[RegExp, string][]} */
const TESTS = [
  [/^(int|long|double|decimal)/, '`5`, `>= 18`, `[18..65)` or `1, 2, 3`'],
  [/^string/, '`gold`, `gold, silver` or `not(gold)`'],
  [/^(date|instant)/, '`>= 2025-01-01` or `[2025-01-01..2025-02-01)`'],
  [/^time/, '`< 12:00` or `[09:00..17:00)`'],
  [/^ip/, '`10.0.0.1` or `10.0.0.0/8`'],
];

const SHAPES = {
  from: 'from',
  above: 'above',
  to: 'up to',
  below: 'below',
  prefix: 'starts with',
  side: '↓',
};

/** The small line above a heading: a word in bold, and the rest. @param {Use | undefined} use */
export function captionOf(use) {
  if (!use) return ['', 'not used'];
  const { role, subject, shape, type, path } = use;
  if (shape) return ['When', `${subject} ${SHAPES[shape]}`];
  if (role === 'matrix') return ['When', `${subject} →`];
  if (!path.length) return ['', ''];
  return [role === 'condition' ? 'When' : role === 'action' ? 'Then' : '', type];
}

/** What may be written in a column. @param {Section} section @param {Use | undefined} use */
export function advice(section, use) {
  if (!use) return 'the model does not read this column.';
  if (section.kind === 'list') return 'an item of the list. Empty cells are left out.';
  if (section.kind === 'examples')
    return use.role === 'action'
      ? 'what the example expects. Empty is not checked.'
      : 'a part of the example.';
  if (use.shape === 'side') return `a test of \`${use.subject}\`, or \`*\` for any value.`;
  if (use.role === 'matrix')
    return `a value of type \`${use.type}\`, for when \`${use.subject}\` is \`${use.name}\`. Empty is no rule.`;
  if (isBandEnd(use)) return `one end of a band of \`${use.subject}\`. Empty leaves it open.`;
  if (use.shape === 'prefix') return 'prefixes, such as `SW` or `SW1, N`. Empty passes any value.';
  if (use.type.startsWith('bool')) return 'click or press Space for true, false or unset.';
  if (use.role === 'condition') {
    const examples = use.type
      ? TESTS.find(([type]) => type.test(use.type))?.[1]
      : '`a > 1 && b < 2`';
    return `a test${examples ? `, such as ${examples}` : ''}. Empty passes any value.`;
  }
  const marker = valueAt([...section.path, 'empty_string']);
  const emptyString = use.role === 'action' ? '""' : marker;
  const value = valueAt(use.path)?.expressions ? 'a value or an expression' : 'a value';
  return (
    {
      id: 'a whole number, different in each row.',
      priority: 'from 1, which comes first, to 10. Empty is 5.',
      description: 'any text.',
    }[/** @type {'id'} */ (use.role)] ??
    `${value} of type \`${use.type}\`${/^(list|{)/.test(use.type) ? ', in JSON' : ''}. Empty is null${
      emptyString && use.type.startsWith('string')
        ? `, and \`${emptyString}\` is the empty string`
        : ''
    }.`
  );
}
