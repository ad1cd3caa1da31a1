import { Broker } from "@tidemark/broker";
import {
  canServe,
  faultyControllerLink,
  gatedEnvironment,
  kafkaFrameInspector,
  keepingDiscards,
  takeTurn,
  withBaseSettings,
  withRack,
  type Cluster,
  type ClusterSpec,
  type NodeState,
  type Racks,
} from "@tidemark/cluster";
import { Controller } from "@tidemark/controller";
import { MetadataImage } from "@tidemark/metadata";
import type { ClusterEvent, ControlCall, ControllerLink, Emit, Settings } from "@tidemark/metadata";
import type { OffsetsPartitionView, ReplicaView } from "@tidemark/metadata";
import { background, DiskError, ExplainedError, FaultSwitch, faultyEnvironment, NO_FAULTS } from "@tidemark/runtime";
import { Signal, sleep } from "@tidemark/runtime";
import type { Disk, Environment, Faults, NodeId } from "@tidemark/runtime";
import { simControllerLink, SimStore, type ControlRoute } from "./sim-controller.ts";
import { SimDisk } from "./sim-disk.ts";
import { SimProcess } from "./sim-process.ts";
import type { Wiretap } from "./wiretap.ts";
import type { World } from "./world.ts";

const HOST = "127.0.0.1";
const START_UP_MS = 100;
const START_DEADLINE_MS = 60_000;
const STOP_DEADLINE_MS = 35_000;

/** One run of a broker or of the controller, from its start to its exit. */
interface NodeProcess {
  readonly process: SimProcess;
  broker?: Broker;
  controller?: Controller;
  faults?: FaultSwitch;
  serving?: boolean;
  /** Unset for a process that is killed. */
  exit?: { code: number; problem?: string };
}

/** The real controller and brokers, each in a simulated process. */
export class SimulatedCluster implements Cluster {
  readonly env: Environment;
  readonly bootstrapServers: string;
  readonly brokerIds: readonly number[];
  readonly racks: Racks;
  readonly settings: Settings;
  /** Every event so far. */
  readonly events: ClusterEvent[] = [];
  readonly store = new SimStore();
  /** How much longer a request to the controller is on its way. A test replaces this to make chosen requests late. */
  holdMs: (broker: number, name: ControlCall, request: unknown) => number = () => 0;
  private readonly runs = new Map<NodeId, NodeProcess>();
  private readonly machines = new Map<number, { disk: SimDisk; port: number }>();
  private readonly listeners = new Set<(event: ClusterEvent) => void>();
  private readonly changed: Signal;
  private currentFaults = NO_FAULTS;
  private shownImage: MetadataImage | undefined;

  constructor(
    private readonly world: World,
    { brokers, racks = {}, settings }: ClusterSpec,
    private readonly wiretap?: Wiretap,
  ) {
    this.env = wiretap?.environment(world.env, "clients") ?? world.env;
    this.changed = new Signal(world.env.clock);
    this.racks = racks;
    this.settings = withBaseSettings(settings);
    this.brokerIds = Array.from({ length: brokers }, (_, index) => index + 1);
    for (const id of this.brokerIds)
      this.machines.set(id, { disk: new SimDisk(world.dice), port: world.network.freePort() });
    this.bootstrapServers = this.brokerIds.map((id) => `${HOST}:${this.machines.get(id)!.port}`).join(",");
  }

  /** The running broker itself, for tests and invariants to look into. */
  broker(id: number): Broker | undefined {
    return this.living(id)?.broker;
  }

  disk(id: number): SimDisk {
    return this.machines.get(id)!.disk;
  }

  /** A link to the controller that no link fault touches. */
  controllerLink(caller = this.world.process, holdMs: ControlRoute["holdMs"] = () => 0): ControllerLink {
    const target: ControlRoute["target"] = () => {
      const run = this.living("controller");
      if (!run?.serving) return undefined;
      return { process: run.process, controller: this.wiretap?.controller(run.controller!) ?? run.controller! };
    };
    return simControllerLink(caller, this.world.network, { target, holdMs });
  }

  state(node: NodeId): NodeState {
    const run = this.living(node);
    return run === undefined ? "down" : run.process.paused ? "paused" : "up";
  }

  async kill(node: NodeId): Promise<void> {
    this.living(node)?.process.kill();
  }

  async stop(node: NodeId): Promise<void> {
    const run = this.living(node);
    if (run === undefined) return;
    run.process.resume();
    run.process.at(0, () => {
      run.controller?.stop();
      const stopped = run.broker?.stop({ controlled: true }) ?? Promise.resolve();
      stopped.then(() => exit(run, { code: 0 }), run.process.halt);
    });
    await this.changed.until(() => !run.process.alive, STOP_DEADLINE_MS);
    run.process.kill();
  }

  async start(node: NodeId): Promise<void> {
    if (this.living(node)) return;
    const run = this.spawn(node);
    if (canServe(this, node))
      await this.changed.until(() => run.serving === true || !run.process.alive, START_DEADLINE_MS);
    else await sleep(this.env.clock, START_UP_MS);
  }

  async pause(node: NodeId): Promise<void> {
    const run = this.living(node);
    if (run) run.process.paused = true;
  }

  async resume(node: NodeId): Promise<void> {
    this.living(node)?.process.resume();
  }

  async powerOff(broker: number): Promise<void> {
    this.living(broker)?.process.kill();
    this.disk(broker).cutPower({ folder: this.dataFolder(broker).dir });
  }

  async wipeDisk(broker: number): Promise<void> {
    this.living(broker)?.process.kill();
    const { disk, dir } = this.dataFolder(broker);
    disk.remove(dir);
  }

  faults(): Faults {
    return this.currentFaults;
  }

  async setFaults(faults: Faults): Promise<void> {
    this.currentFaults = faults;
    for (const run of this.runs.values()) run.process.at(0, () => run.faults?.set(faults));
    await sleep(this.env.clock, 0);
  }

  async metadata(): Promise<MetadataImage | undefined> {
    const run = this.living("controller");
    if (!run?.serving || run.process.paused) return undefined;
    // The controller changes its image in place, and a caller may keep what it is given.
    const { image } = run.controller!;
    if (this.shownImage?.version !== image.version) this.shownImage = new MetadataImage().apply(image.snapshot());
    return this.shownImage;
  }

  async replicas(broker: number): Promise<ReplicaView[] | undefined> {
    return this.state(broker) === "up" ? this.broker(broker)?.replicaViews() : undefined;
  }

  async groups(broker: number): Promise<OffsetsPartitionView[] | undefined> {
    return this.state(broker) === "up" ? this.broker(broker)?.groups.views() : undefined;
  }

  dataFolder(broker: number): { disk: Disk; dir: string } {
    return { disk: this.disk(broker).of(this.world.process), dir: `/broker-${broker}` };
  }

  onEvent(listener: (event: ClusterEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  report(event: ClusterEvent): void {
    this.events.push(event);
    for (const listener of this.listeners) listener(event);
  }

  async close(): Promise<void> {
    this.listeners.clear();
    for (const run of this.runs.values()) run.process.kill();
  }

  private living(node: NodeId): NodeProcess | undefined {
    const run = this.runs.get(node);
    return run?.process.alive ? run : undefined;
  }

  private spawn(node: NodeId): NodeProcess {
    const { world } = this;
    const emit: Emit = (event) => {
      if (run.process.alive) this.report({ time: this.env.clock.now(), node, ...event });
    };
    const run: NodeProcess = {
      process: new SimProcess(world.scheduler, (error) => {
        // A real process exits on any error. An error that is not an `ExplainedError` is a bug, and fails the
        // simulation.
        if (!(error instanceof ExplainedError)) return world.env.halt(error);
        if (error instanceof DiskError) emit({ kind: "disk-failed", code: error.code, path: error.path });
        exit(run, { code: error.exitCode, problem: error.message });
      }),
      faults: node === "controller" ? undefined : new FaultSwitch(node, this.currentFaults),
    };
    run.process.onExit.add(() => {
      const how = run.exit ? { ...run.exit, signal: null } : { code: null, signal: "SIGKILL" };
      // In a simulation only an action can kill a process, so every end without an error code was asked for.
      const wasAsked = !how.code;
      this.report({ kind: "process-exited", target: node, ...how, wasAsked, node: "lab", time: this.env.clock.now() });
      this.changed.notify();
    });
    run.process.clock.setTimer(world.dice.between(START_UP_MS / 2, START_UP_MS), () => {
      const started = node === "controller" ? this.runController(run, emit) : this.runBroker(node, run, emit);
      background(
        world.environmentOf(run.process),
        started.then(() => {
          run.serving = true;
          this.changed.notify();
        }),
      );
    });
    this.runs.set(node, run);
    return run;
  }

  private runController(run: NodeProcess, emit: Emit): Promise<void> {
    const options = { store: this.store.of(run.process), settings: this.settings, emit };
    run.controller = new Controller(this.world.environmentOf(run.process), options);
    return run.controller.start();
  }

  private async runBroker(id: number, run: NodeProcess, emit: Emit): Promise<void> {
    const { disk, port } = this.machines.get(id)!;
    const gated = gatedEnvironment(this.world.environmentOf(run.process, disk), {
      broker: id,
      faults: run.faults!,
      emit,
      metadata: () => run.broker?.metadata,
      takeTurn: (fault) => sleep(run.process.clock, 0).then(() => takeTurn(this, fault)),
    });
    const env = faultyEnvironment(gated, run.faults!, kafkaFrameInspector);
    const direct = this.controllerLink(run.process, (name, request) => this.holdMs(id, name, request));
    const link = faultyControllerLink(direct, run.faults!, env.clock);
    const { dir } = this.dataFolder(id);
    const keeping = keepingDiscards(emit, { broker: id, disk: disk.of(run.process), dir }, env.clock);
    const listen = { host: HOST, port };
    const settings = withRack(this.settings, this.racks, id);
    const options = { id, dir, listen, settings, link, emit: keeping };
    const { wiretap } = this;
    run.broker = wiretap
      ? new Broker(wiretap.environment(env, id, run.process), { ...options, ...wiretap.broker(id, link, run.process) })
      : new Broker(env, options);
    await run.broker.listen();
    await run.broker.join();
  }
}

function exit(run: NodeProcess, how: NodeProcess["exit"]): void {
  run.exit = how;
  run.process.kill();
}
