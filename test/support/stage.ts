// The one way in which a test starts a simulated cluster. A suite that needs more helpers extends `Stage`.
import { Admin, Connection } from "@tidemark/client";
import { runAction } from "@tidemark/cluster";
import { checkSettings, serverConfigs } from "@tidemark/metadata";
import { parseAddress, sleep } from "@tidemark/runtime";
import { simulate, type SimulatedCluster, type Simulation } from "@tidemark/simulator";

export class Stage {
  /** How often `until` looks, in virtual time. */
  pollMs = 10;
  readonly admin: Admin;

  /** Starts a cluster, and tells a story on it in virtual time. */
  static play(tell, { brokers = 3, settings = {}, seed = 1 } = {}) {
    return simulate(seed, async (world) => {
      const cluster = await world.startCluster({ brokers, settings: checkSettings(serverConfigs, settings) });
      await tell(new this(world, cluster));
    });
  }

  constructor(
    readonly world: Simulation,
    readonly cluster: SimulatedCluster,
  ) {
    this.admin = new Admin(world.env, { bootstrapServers: cluster.bootstrapServers });
  }

  get now() {
    return this.world.scheduler.now;
  }

  events(kind: string) {
    return this.cluster.events.filter((event) => event.kind === kind);
  }

  act(name: string, ...args: unknown[]) {
    return runAction(this.cluster, name, args);
  }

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

  /** One request on a connection of its own, with no client's retries in between. */
  async request(broker: number, api, request, version?: number) {
    const connection = await this.connect(broker);
    return connection.request(api, request, 1_000_000, version).finally(() => connection.close());
  }
}
