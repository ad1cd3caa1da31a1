import { fileURLToPath } from "node:url";
import { controllerConfigs, MetadataImage, resolveConfig } from "@tidemark/metadata";
import type { ClusterEvent, MetadataUpdate, OffsetsPartitionView, ReplicaView, Settings } from "@tidemark/metadata";
import { BadInputError, ExplainedError, NO_FAULTS } from "@tidemark/runtime";
import type { Disk, Environment, Faults, NodeId } from "@tidemark/runtime";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { nodeInSentence, nodeName } from "@tidemark/wording";
import { parseAction, runAction } from "../actions.ts";
import { canServe, type Cluster, type ClusterFactory, type NodeState } from "../cluster.ts";
import { withBaseSettings } from "../base-settings.ts";
import { dealRacks, rackOf, spreadOverRacks, withRack, type Racks } from "../racks.ts";
import { takeTurn } from "../request-faults/request-faults.ts";
import type { ClusterStatus } from "../status.ts";
import type { BrokerLaunch, ControllerLaunch } from "./child-messages.ts";
import { ClusterFolder } from "./cluster-folder.ts";
import { FreePorts, LOOPBACK_HOST } from "./free-ports.ts";
import { checkLayoutRequest, planLayout, saveLayout } from "./layout.ts";
import type { ClusterLayout, LayoutRequest } from "./layout.ts";
import { NodeProcess, within } from "./node-process.ts";
import { readView } from "./node-view.ts";
import { Reaper } from "./reaper.ts";

// The children always run from dist/, also when a test runs this file from source.
const BUNDLES = new URL(import.meta.url.endsWith(".ts") ? "../../../../dist/" : "./", import.meta.url);
const START_DEADLINE_MS = 60_000;
const STOP_DEADLINE_MS = 30_000;
const SLOW_CLOSE_MS = 2000;
const CLOSE_DEADLINE_MS = 300_000;

interface ProcessClusterOptions extends LayoutRequest {
  /** The cluster's folder. Without one, the cluster's data is deleted when it closes. */
  readonly dir?: string;
  /** This is called with a warning if closing is slow or unclean. */
  readonly warn?: (text: string) => void;
}

type Child = NodeProcess<ControllerLaunch | BrokerLaunch>;

/**
 * A cluster whose controller and brokers are child processes. The process that holds this object is their supervisor.
 * It never restarts a node by itself.
 */
export class ProcessCluster implements Cluster {
  readonly brokerIds: readonly number[];
  readonly racks: Racks;
  readonly settings: Settings;
  private readonly children = new Map<NodeId, Child>();
  private readonly listeners = new Set<(event: ClusterEvent) => void>();
  private readonly freePorts = new FreePorts();
  private readonly reaper: Reaper;
  private currentFaults = NO_FAULTS;
  private closing: Promise<void> | undefined;

  /** Resolves once every broker serves. */
  static async start(options: ProcessClusterOptions = {}): Promise<ProcessCluster> {
    const cluster = await ProcessCluster.open(options);
    await cluster.startAll();
    return cluster;
  }

  /** Locks the folder and plans the layout, but starts no node yet. */
  static async open(options: ProcessClusterOptions): Promise<ProcessCluster> {
    checkLayoutRequest(options);
    const env = nodeEnvironment();
    const folder = await ClusterFolder.open(env.disk, options.dir);
    try {
      return new ProcessCluster(env, folder, await planLayout(env.disk, folder.dir, options), options);
    } catch (error) {
      await folder.close();
      if (options.dir === undefined) env.disk.remove(folder.dir);
      throw error;
    }
  }

  private constructor(
    readonly env: Environment,
    private readonly folder: ClusterFolder,
    readonly layout: ClusterLayout,
    private readonly options: ProcessClusterOptions,
  ) {
    this.brokerIds = layout.brokers.map((_, index) => index + 1);
    this.racks = dealRacks(layout.racks ?? [], this.brokerIds.length);
    this.settings = withBaseSettings(layout.settings);
    this.reaper = new Reaper(options.dir === undefined ? folder.dir : undefined);
  }

  get bootstrapServers(): string {
    return this.brokerIds.map((id) => this.address(id)).join(",");
  }

  /** Resolves once every broker serves. If one cannot, it closes the cluster and says why. */
  async startAll(): Promise<void> {
    const nodes = ["controller" as const, ...this.brokerIds];
    for (const node of nodes) this.fork(node);
    const orExplain = async (node: NodeId, step: Promise<unknown>): Promise<void> => {
      await step;
      this.checkAlive(node);
    };
    try {
      await this.takeFreePorts();
      await orExplain("controller", this.launch("controller", this.brokerIds));
      await Promise.all(this.brokerIds.map((id) => orExplain(id, this.launch(id))));
      this.saveLayout();
      await Promise.all(nodes.map((node) => orExplain(node, this.untilServing(node))));
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** Runs an action for a person or a test. Unlike `runAction`, it throws if a node that it starts exits at once. */
  async act(name: string, given: readonly unknown[]): Promise<string> {
    if (this.closing) throw new ExplainedError("The cluster has been closed.");
    const named = name === "start" ? parseAction(name, given, this.brokerIds, this.racks).args : [];
    const wereDown = (spreadOverRacks(named, this.racks).flat() as NodeId[]).filter(
      (node) => this.state(node) === "down",
    );
    const text = await runAction(this, name, given);
    // A broker that halts on a disk that was filled on purpose has done what was asked for.
    const isFull = (node: NodeId): boolean => this.currentFaults.fullDisks.some((broker) => broker === node);
    for (const node of wereDown) if (!isFull(node)) this.checkAlive(node);
    if (wereDown.some(isFull)) return `${text}; its disk is full, so it halts at its first write`;
    return wereDown.every((node) => canServe(this, node)) ? text : `${text}; it needs the controller to serve`;
  }

  saveLayout(): void {
    saveLayout(this.env.disk, this.folder.dir, this.layout);
  }

  status(): ClusterStatus {
    const processOf = (node: NodeId): { pid: number | null; state: NodeState } => ({
      pid: this.children.get(node)?.pid ?? null,
      state: this.state(node),
    });
    return {
      bootstrapServers: this.bootstrapServers,
      dashboard: `http://${LOOPBACK_HOST}:${this.layout.dashboard}`,
      controller: { ...processOf("controller"), url: this.url("controller") },
      brokers: this.brokerIds.map((id) => ({
        id,
        ...processOf(id),
        ...(this.layout.racks && { rack: rackOf(this.racks, id) }),
        address: this.address(id),
        dir: this.folder.brokerDir(id),
        metrics: `${this.url(id)}/metrics`,
      })),
      faults: this.currentFaults,
    };
  }

  state(node: NodeId): NodeState {
    const child = this.living(node);
    return child === undefined ? "down" : child.paused ? "paused" : "up";
  }

  async kill(node: NodeId): Promise<void> {
    await this.living(node)?.kill();
  }

  async stop(node: NodeId): Promise<void> {
    await this.living(node)?.end("controlled-shutdown", STOP_DEADLINE_MS);
  }

  async start(node: NodeId): Promise<void> {
    if (this.living(node)) return;
    this.fork(node);
    await this.launch(node);
    if (canServe(this, node)) await this.untilServing(node);
  }

  async pause(node: NodeId): Promise<void> {
    this.living(node)?.setPaused(true);
  }

  async resume(node: NodeId): Promise<void> {
    this.living(node)?.setPaused(false);
  }

  async powerOff(broker: number): Promise<void> {
    await this.kill(broker);
    this.folder.loseUnflushed(broker);
  }

  async wipeDisk(broker: number): Promise<void> {
    await this.kill(broker);
    this.folder.wipe(broker);
  }

  faults(): Faults {
    return this.currentFaults;
  }

  async setFaults(faults: Faults): Promise<void> {
    this.currentFaults = faults;
    await Promise.all(this.brokerIds.map(async (id) => this.living(id)?.setFaults(faults)));
  }

  async metadata(): Promise<MetadataImage | undefined> {
    const update = await this.view<MetadataUpdate>("controller", "metadata");
    return update && new MetadataImage().apply(update);
  }

  replicas(broker: number): Promise<ReplicaView[] | undefined> {
    return this.view(broker, "replicas");
  }

  groups(broker: number): Promise<OffsetsPartitionView[] | undefined> {
    return this.view(broker, "groups");
  }

  dataFolder(broker: number): { disk: Disk; dir: string } {
    return { disk: this.env.disk, dir: this.folder.brokerDir(broker) };
  }

  onEvent(listener: (event: ClusterEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  report(event: ClusterEvent): void {
    this.folder.keep(event);
    for (const listener of this.listeners) listener(event);
  }

  close(): Promise<void> {
    return (this.closing ??= this.closeAll());
  }

  private async closeAll(): Promise<void> {
    this.listeners.clear();
    // All nodes close at once. A controller that outlived its brokers would fence them, and the cluster would come back
    // with other leaders and ISRs.
    const keeps = this.options.dir !== undefined;
    await Promise.all([...this.children].map(([node, child]) => (keeps ? this.closeNode(node, child) : child.kill())));
    this.freePorts.release();
    await this.folder.close();
    await this.reaper.close();
  }

  private async closeNode(node: NodeId, child: Child): Promise<void> {
    if (child.exit) return;
    const { warn = (text) => process.emitWarning(text, "TidemarkWarning") } = this.options;
    const ended = child.end("close", CLOSE_DEADLINE_MS);
    if (!(await within(SLOW_CLOSE_MS, child.exited))) {
      warn(`Waiting for ${nodeInSentence(node)} to flush, for up to ${CLOSE_DEADLINE_MS / 60_000} minutes.`);
    }
    await ended;
    const { code, signal, problem } = await child.exited;
    // The controller stores each decision as it makes it, so an unclean stop does it no harm.
    if (code === 0 || node === "controller") return;
    warn(
      `The stop of broker ${node} was unclean (${problem ?? signal ?? `status ${code}`}). ` +
        "It will check its logs at its next start, and any other replica in sync will lead in its place.",
    );
  }

  /** Throws if the node has exited, with what the node printed as it failed. */
  private checkAlive(node: NodeId): void {
    const exit = this.children.get(node)?.exit;
    if (!exit) return;
    const Failure = exit.code === 2 ? BadInputError : ExplainedError;
    throw new Failure(`Cannot start ${nodeInSentence(node)}: ${exit.problem ?? "it was stopped."}`);
  }

  private living(node: NodeId): Child | undefined {
    const child = this.children.get(node);
    return child?.exit ? undefined : child;
  }

  private fork(node: NodeId): void {
    if (this.closing) throw new ExplainedError("The cluster has been closed.");
    const entry = fileURLToPath(new URL(node === "controller" ? "controller-child.js" : "broker-child.js", BUNDLES));
    const child: Child = new NodeProcess(entry, String(node), this.reaper, (event) => this.report(event));
    this.children.set(node, child);
    child.giveTurns((fault) => takeTurn(this, fault));
    void child.exited.then((exit) =>
      this.report({ kind: "process-exited", target: node, ...exit, node: "lab", time: this.env.clock.now() }),
    );
  }

  private async takeFreePorts(): Promise<void> {
    this.layout.controller ||= await this.freePorts.take();
    for (const ports of this.layout.brokers) {
      ports.kafka ||= await this.freePorts.take();
      ports.http ||= await this.freePorts.take();
    }
  }

  /** Resolves once the node has bound its ports, or has exited. */
  private async launch(node: NodeId, coldStart: readonly number[] = []): Promise<void> {
    const child = this.children.get(node)!;
    child.launch(node === "controller" ? this.controllerLaunch(coldStart) : this.brokerLaunch(node));
    await child.bound;
  }

  private controllerLaunch(coldStart: readonly number[]): ControllerLaunch {
    const listen = { host: LOOPBACK_HOST, port: this.layout.controller };
    return { dir: this.folder.controllerDir, listen, settings: this.settings, coldStart };
  }

  private brokerLaunch(id: number): BrokerLaunch {
    const { kafka, http } = this.layout.brokers[id - 1]!;
    return {
      id,
      dir: this.folder.brokerDir(id),
      listen: { host: LOOPBACK_HOST, port: kafka },
      httpListen: { host: LOOPBACK_HOST, port: http },
      controllers: [this.url("controller")],
      settings: withRack(this.settings, this.racks, id),
      faults: this.currentFaults,
      flushNotes: this.folder.flushNotes(id),
    };
  }

  private async untilServing(node: NodeId): Promise<void> {
    // A restarted broker is refused until the session of its last run has expired.
    const deadlineMs = START_DEADLINE_MS + resolveConfig(controllerConfigs, this.settings)["broker.session.timeout.ms"];
    const settled = this.children.get(node)!.serving.then(() => true);
    if (await within(Math.min(deadlineMs, 2 ** 31 - 1), settled)) return;
    throw new ExplainedError(
      `${nodeName(node)} does not serve after ${deadlineMs} ms. See ${this.folder.dir}/events.jsonl.`,
    );
  }

  private address(broker: number): string {
    return `${LOOPBACK_HOST}:${this.layout.brokers[broker - 1]!.kafka}`;
  }

  private url(node: NodeId): string {
    return `http://${LOOPBACK_HOST}:${node === "controller" ? this.layout.controller : this.layout.brokers[node - 1]!.http}`;
  }

  private async view<T>(node: NodeId, name: string): Promise<T | undefined> {
    return this.state(node) === "up" ? readView(`${this.url(node)}/v1/${name}`) : undefined;
  }
}

/** Starts temporary clusters of real processes, on free ports. */
export const processClusters: ClusterFactory = (spec) => ProcessCluster.start(spec);
