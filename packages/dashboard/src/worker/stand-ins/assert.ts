// Stands in for node:assert/strict.

export default function assert(holds: unknown, invariant: string): asserts holds {
  if (!holds) throw new Error(`An invariant does not hold: ${invariant}.`);
}

assert.equal = (actual: unknown, expected: unknown, invariant: string): void => assert(actual === expected, invariant);
assert.fail = (invariant: string): void => assert(false, invariant);
