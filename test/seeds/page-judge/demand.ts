export { isDeepStrictEqual as same } from "node:util";

/** The page says something that is not so. */
export class Falsehood extends Error {}

export function demand(isTrue, otherwise) {
  if (!isTrue) throw new Falsehood(otherwise);
}

/** Runs `judge`, and puts `place` in front of the message of any falsehood that it finds. */
export function at(place, judge) {
  try {
    judge();
  } catch (error) {
    throw error instanceof Falsehood ? new Falsehood(`${place}: ${error.message}`) : error;
  }
}
