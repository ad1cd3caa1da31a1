export class InvariantError extends Error {
  override readonly name = "InvariantError";
}

export function demand(holds: boolean, otherwise: () => string): asserts holds {
  if (!holds) throw new InvariantError(otherwise());
}
