import { Counter, Gauge, Histogram, Registry } from "prom-client";

export type Series = readonly [labels: Record<string, string | number>, value: number];
type Read<State> = (state: State) => number | readonly Series[];

/** One process's metrics. Gauges and counters are read from its state at each scrape, and cost nothing otherwise. */
export class Metrics<State> {
  private readonly registry = new Registry();
  private readonly updates: ((state: State) => void)[] = [];

  constructor(private readonly state: () => State) {
    this.gauge("process_resident_memory_bytes", "Resident memory.", () => process.memoryUsage.rss());
    this.counter("process_cpu_seconds_total", "User and system CPU time.", () => {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1e6;
    });
  }

  get contentType(): string {
    return this.registry.contentType;
  }

  gauge(name: string, help: string, read: Read<State>, labelNames: string[] = []): void {
    this.follow(new Gauge({ name, help, labelNames, registers: [this.registry] }), read);
  }

  counter(name: string, help: string, read: Read<State>, labelNames: string[] = []): void {
    this.follow(new Counter({ name, help, labelNames, registers: [this.registry] }), read);
  }

  histogram(name: string, help: string, buckets: number[], labelNames: string[]): Histogram {
    return new Histogram({ name, help, labelNames, buckets, registers: [this.registry] });
  }

  scrape(): Promise<string> {
    const state = this.state();
    for (const update of this.updates) update(state);
    return this.registry.metrics();
  }

  /** Each scrape resets the metric first, so that the series of a deleted partition disappears. */
  private follow(metric: Gauge | Counter, read: Read<State>): void {
    this.updates.push((state) => {
      const series = read(state);
      metric.reset();
      if (typeof series === "number") metric.inc(series);
      else for (const [labels, value] of series) metric.inc(labels, value);
    });
  }
}
