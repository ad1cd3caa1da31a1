import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** A seeded source of chance. Every choice in a simulation is drawn from it, so one seed decides them all. */
export class Dice {
  readonly random: () => number;

  constructor(seed: number) {
    const generator = xoroshiro128plus(seed);
    // Neighbouring seeds give similar first numbers, so skip far ahead.
    generator.jump();
    this.random = () => uniformFloat64(generator);
  }

  between(low: number, high: number): number {
    return low + this.random() * (high - low);
  }

  /** A whole number from `low` to `high`, both included. */
  int(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  /** A number that is as likely to lie in 1 to 10 as in 100 to 1000, since races hide at every scale. */
  anyScale(low: number, high: number): number {
    return low * (high / low) ** this.random();
  }

  chance(probability: number): boolean {
    return this.random() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.int(0, items.length - 1)]!;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.int(0, left.length - 1), 1)[0]!);
  }
}
