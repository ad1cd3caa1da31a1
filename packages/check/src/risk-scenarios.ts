// The failures that show each risk that `check` finds, as the steps of a drill.
import type { Step } from "@tidemark/drills";
import type { DrillPlacement } from "./drill-placement.ts";

export interface RiskScenario {
  /** The rest of a sentence that begins with the topic's name. */
  readonly about: string;
  readonly steps: Step[];
}

/** The brokers that fail together: a rack, or one broker if the racks are unknown. */
interface Victim {
  readonly target: number | string;
  readonly brokers: readonly number[];
}

export class Scenarios {
  private readonly replicas: readonly number[];

  constructor(
    private readonly placement: DrillPlacement,
    private readonly minIsr: number,
  ) {
    this.replicas = placement.replicas[placement.partition]!;
  }

  /** The rack with the most replicas loses its disks. Without racks, the leader does. */
  destroyed(): RiskScenario {
    const { target, brokers } = this.victim(this.replicas);
    return {
      about: `loses the disks of ${nameOf(target)}`,
      steps: [...this.write(), { "wipe-disk": target }, ...fenced(brokers), ...this.write()],
    };
  }

  /** The ISR shrinks to one broker or one rack. Those replicas acknowledge a write, and then lose their disks. */
  acknowledgedAlone(): RiskScenario {
    const { target, brokers } = this.minIsr === 1 ? single(this.replicas[0]!) : this.victim(this.replicas);
    const others = this.replicas.filter((id) => !brokers.includes(id));
    return {
      about: `is written while only ${nameOf(target)} is in sync, which then loses its disks`,
      steps: [...this.write(), ...this.stop(others), ...this.write(), { "wipe-disk": target }, ...fenced(brokers)],
    };
  }

  uncleanElection(): RiskScenario {
    const [inSync, stale] = [this.replicas.slice(0, -1), this.replicas.at(-1)!];
    const elected: Step[] = [{ start: stale }, { until: { partition: this.placement.partition, leader: stale } }];
    return {
      about: `is written while broker ${stale} is away, which then comes back alone`,
      steps: [...this.write(), ...this.stop([stale]), ...this.write(), { kill: inSync }, ...fenced(inSync), ...elected],
    };
  }

  /** A rack or a broker is killed. With `fromNow`, the replicas that are away on the real cluster are stopped first. */
  outage({ fromNow = false, byRack = true } = {}): RiskScenario {
    const away = fromNow ? this.placement.away : [];
    const left = this.replicas.filter((id) => !away.includes(id));
    if (left.length === 0)
      return {
        about: "has no replica in sync, as now",
        steps: [...this.write(), { kill: away }, ...fenced(away), ...this.write()],
      };
    const { target, brokers } = byRack ? this.victim(left) : single(left[0]!);
    return {
      about: `loses ${nameOf(target)}${away.length > 0 ? ", on top of the replicas that are away now" : ""}`,
      steps: [...this.write(), ...this.stop(away), { kill: target }, ...fenced(brokers), ...this.write()],
    };
  }

  private victim(replicas: readonly number[]): Victim {
    const held = ({ brokers }: Victim): number => brokers.filter((id) => replicas.includes(id)).length;
    const racks = Object.entries(this.placement.racks ?? {}).map(([target, brokers]) => ({ target, brokers }));
    return racks.sort((a, b) => held(b) - held(a))[0] ?? single(replicas[0]!);
  }

  /** Writes one record to each partition. They are sent at once, since each refused write waits for its time-out. */
  private write(): Step[] {
    const count = this.placement.replicas.length;
    return count === 1 ? [{ produce: 1 }] : [{ produce: { count, await: false } }, { until: { pending: 0 } }];
  }

  private stop(brokers: readonly number[]): Step[] {
    const isr = this.replicas.filter((id) => !brokers.includes(id));
    return brokers.length === 0 ? [] : [{ stop: brokers }, { until: { partition: this.placement.partition, isr } }];
  }
}

const single = (broker: number): Victim => ({ target: broker, brokers: [broker] });
const nameOf = (target: number | string): string => `${typeof target === "number" ? "broker" : "rack"} ${target}`;
const fenced = (brokers: readonly number[]): Step[] => brokers.map((id) => ({ until: { fenced: id } }));
