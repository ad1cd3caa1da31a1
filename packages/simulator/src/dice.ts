import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** Every choice in a simulation comes from one of these, so a seed decides them all. */
export class Dice {
  readonly random: () => number;

  constructor(seed: number) {
    const generator = xoroshiro128plus(seed);
    // Neighbouring seeds start out alike.
    generator.jump();
    this.random = () => uniformFloat64(generator);
  }

  between(low: number, high: number): number {
    return low + this.random() * (high - low);
  }

  /** Both ends included. */
  int(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  /** As likely between 1 and 10 as between 100 and 1000: races hide at every scale. */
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
