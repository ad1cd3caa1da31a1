// The one way in which a test tells a story on a simulated cluster:
//
//   const story = storiesOn(Stage);
//   test("...", story(async (stage) => { ... }, { brokers: 1 }));
//
// A suite that needs topics or more helpers extends `Stage`, and passes its own class to `storiesOn`.
import { Admin, Connection } from "@tidemark/client";
import { runAction } from "@tidemark/cluster";
import { checkSettings, serverConfigs } from "@tidemark/metadata";
import { parseAddress, sleep } from "@tidemark/runtime";
import { simulate, type SimulatedCluster, type Simulation } from "@tidemark/simulator";

/** Returns `story`, which makes a test's body from a story and its options. */
export function storiesOn(stageClass: typeof Stage) {
  return (tell, options?) => () => stageClass.play(tell, options);
}

export class Stage {
  /** Every story on this stage has these brokers, racks and cluster settings, unless its options say otherwise. */
  static brokers = 3;
  static racks = undefined;
  static settings = {};
  /** How often `until` looks, in virtual time. */
  pollMs = 10;
  readonly admin: Admin;

  /** Starts a cluster, and tells a story on it in virtual time. Options that it does not know go to `setUp`. */
  static play(tell, { brokers = this.brokers, racks = this.racks, settings = {}, seed = 1, ...options } = {}) {
    return simulate(seed, async (world) => {
      const checked = checkSettings(serverConfigs, { ...this.settings, ...settings });
      const stage = new this(world, await world.startCluster({ brokers, racks, settings: checked }));
      await stage.setUp(options);
      await tell(stage);
    });
  }

  constructor(
    readonly world: Simulation,
    readonly cluster: SimulatedCluster,
  ) {
    this.admin = new Admin(world.env, { bootstrapServers: cluster.bootstrapServers });
  }

  /** Runs before the story. A subclass creates its topics here. */
  async setUp(_options: object) {}

  get now() {
    return this.world.scheduler.now;
  }

  events(kind: string) {
    return this.cluster.events.filter((event) => event.kind === kind);
  }

  /** Runs an action, such as `act("kill", 1)`. It is an arrow function so that a story can destructure it. */
  act = (name: string, ...args: unknown[]) => runAction(this.cluster, name, args);

  sleep(ms: number) {
    return sleep(this.world.env.clock, ms);
  }

  async until(holds: () => unknown, limitMs = 120_000) {
    for (const deadline = this.now + limitMs; !(await holds()); await this.sleep(this.pollMs)) {
      if (this.now > deadline) throw new Error(`It never came true that ${String(holds)}`);
    }
  }

  connect(broker: number) {
    const address = parseAddress(this.cluster.bootstrapServers.split(",")[broker - 1]);
    return Connection.open(this.world.env, address, { timeoutMs: 1000, clientId: "test" });
  }

  /** Sends one request on a connection of its own, so that no client retries it. */
  async request(broker: number, api, request, version?: number) {
    const connection = await this.connect(broker);
    return connection.request(api, request, 1_000_000, version).finally(() => connection.close());
  }
}
