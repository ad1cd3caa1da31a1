import type { Environment } from "@tidemark/runtime";
import { Dice } from "./dice.ts";
import { Scheduler } from "./scheduler.ts";
import { SimDisk } from "./sim-disk.ts";
import { SimNetwork } from "./sim-network.ts";
import { SimProcess } from "./sim-process.ts";

/** A seeded time, network and chance, in which the real code runs. One seed gives one history. */
export class World {
  readonly scheduler = new Scheduler();
  readonly dice: Dice;
  readonly network: SimNetwork;
  /** The process in which a test or a drill runs, with its clients. No fault touches it. */
  readonly process: SimProcess;
  readonly env: Environment;

  constructor(seed: number, fail: (error: unknown) => void) {
    this.dice = new Dice(seed);
    this.network = new SimNetwork(this.scheduler, this.dice);
    this.process = new SimProcess(this.scheduler, fail, true);
    this.env = this.environmentOf(this.process);
  }

  environmentOf(owner: SimProcess, disk = new SimDisk(this.dice)): Environment {
    const { clock, halt } = owner;
    return { clock, halt, network: this.network.of(owner), disk: disk.of(owner), random: this.dice.random };
  }
}
