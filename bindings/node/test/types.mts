// Only type-checked, against the installed package.

import { type Decimal, EventError, LiveModel, Model } from 'rowmatch';

interface Offer {
  price: number | Decimal;
}

using model = Model.load<Offer>('model.toml', { trail: true });
export const offers: Offer[] = new LiveModel(model).match({ age: 45 });
export const batch: Offer[][] = await model.matchBatch([{}]);
export const kinds: string[] = (await model.matchBatch([{}], { keepErrors: true }))
  .filter((it) => it instanceof EventError)
  .map((it) => it.kind);

// @ts-expect-error: there is no such option.
Model.load('model.toml', { as_of: new Date() });
