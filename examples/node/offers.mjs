// Finds the plan for a customer. Install the package first, as docs/node.md shows.

import { EventError, Model } from 'rowmatch';

const model = await Model.loadAsync(new URL('../offers/model.toml', import.meta.url));

for (const offer of model.match({ age: 45, gender: 'Male', isBigSpender: true })) {
  console.log(`the plan is ${offer.RecommendedPlan}`);
}

console.log(model.why({ age: 12, gender: 'Male', isBigSpender: false }).text);

const customers = [25, 'old', 70].map((age) => ({ age, gender: 'Female', isBigSpender: false }));
for (const outcome of await model.matchBatch(customers, { keepErrors: true })) {
  console.log(outcome instanceof EventError ? outcome.message : outcome);
}
