export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const at = share * (sorted.length - 1);
  return sorted[Math.floor(at)]! + (at % 1) * (sorted[Math.ceil(at)]! - sorted[Math.floor(at)]!);
}

export const median = (values: readonly number[]): number => quantile(values, 0.5);
export const rounded = (value: number): number => Number(value.toPrecision(3));
const shown = (value: number): string => rounded(value).toLocaleString("en-US", { maximumFractionDigits: 4 });

/** Every run of every measure, for two sides that are compared. */
export class Figures<Side extends string> {
  readonly runs = new Map<string, Partial<Record<Side, number[]>>>();

  constructor(private readonly sides: readonly [Side, Side]) {}

  add(measure: string, side: Side, value: number): void {
    const sides = this.runs.get(measure) ?? ({} as Partial<Record<Side, number[]>>);
    this.runs.set(measure, sides);
    (sides[side] ??= []).push(value);
    console.error(`  ${measure}: ${side} ${shown(value)}`);
  }

  /** The first side's median over the second's, for each measure whose name begins with `prefix`. */
  ratios(prefix: string): number[] {
    const [first, second] = this.sides;
    const matching = [...this.runs].filter(([measure]) => measure.startsWith(prefix));
    return matching.map(([, runs]) => rounded(median(runs[first]!) / median(runs[second]!)));
  }

  markdown(): string {
    const spread = (runs: number[]): string =>
      shown(median(runs)) + (runs.length > 1 ? ` (${shown(Math.min(...runs))}–${shown(Math.max(...runs))})` : "");
    const ratios = this.ratios("");
    const rows = [...this.runs].map(([measure, runs], index) => [
      measure,
      ...this.sides.map((side) => spread(runs[side]!)),
      ratios[index],
    ]);
    const head = ["Median (lowest–highest)", ...this.sides, "Ratio"];
    return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  }

  toJSON(): object {
    return Object.fromEntries(this.runs);
  }
}
