import { createWriteStream, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gatedEnvironment, takeTurn } from "@tidemark/cluster";
import { replicaSource, withRack, type Cluster, type ClusterSpec, type NodeState, type Racks } from "@tidemark/cluster";
import { FreePorts, Reaper } from "@tidemark/cluster/node";
import type { ClusterEvent, EventBody, MetadataImage, ReplicaView, Settings } from "@tidemark/metadata";
import { FaultSwitch, NO_FAULTS, sleep, type Disk, type Faults, type Listener, type NodeId } from "@tidemark/runtime";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { CONTROLLER_ID, metadataImage, type Flavour, type Placement } from "./flavours.ts";
import { compileJava, Jvm, run } from "./jvm.ts";
import { KafkaDiscards } from "./kafka-discards.ts";
import { eventInLog, loseUnflushed, readReplicas, refusalsIn } from "./kafka-replicas.ts";
import { kafkaTraffic, startProxy, zooKeeperTraffic } from "./proxy.ts";

export interface KafkaSpec extends ClusterSpec {
  readonly flavour: Flavour;
  readonly jvmFlags: (node: NodeId) => readonly string[];
  /** Link faults need proxies. A benchmark goes without. */
  readonly proxies: boolean;
}

interface Member extends Placement {
  readonly node: NodeId;
  readonly faults: FaultSwitch;
  jvm?: Jvm;
  proxy?: Listener;
  /** How far the broker had flushed each partition when it was last killed or paused. */
  recoveryPoints: Map<string, number>;
  lastLines: string[];
}

export const compileNode = ({ version }: Flavour) => compileJava("test/kafka/support/KafkaNode.java", version);

/** Apache Kafka on loopback, behind the interface that the drill runner drives. */
export class KafkaCluster implements Cluster {
  readonly env = nodeEnvironment();
  readonly dir = mkdtempSync(join(tmpdir(), "tidemark-kafka-"));
  readonly brokerIds: readonly number[];
  readonly racks: Racks;
  readonly settings: Settings;
  private readonly members = new Map<NodeId, Member>();
  private readonly listeners = new Set<(event: ClusterEvent) => void>();
  private readonly zooKeeperProxies: Listener[] = [];
  private readonly ports = new FreePorts();
  private readonly reaper = new Reaper(process.env.KEEP_KAFKA_LOGS ? undefined : this.dir);
  private readonly discards = new KafkaDiscards();
  private currentFaults = NO_FAULTS;

  static async start(spec: KafkaSpec): Promise<KafkaCluster> {
    const cluster = new KafkaCluster(spec, (await compileNode(spec.flavour)).classpath);
    try {
      await cluster.placeMembers();
      await cluster.startMembers();
      return cluster;
    } catch (error) {
      await cluster.close();
      throw error;
    }
  }

  private constructor(
    private readonly spec: KafkaSpec,
    private readonly classpath: string,
  ) {
    this.brokerIds = Array.from({ length: spec.brokers }, (_, index) => index + 1);
    this.racks = spec.racks ?? {};
    this.settings = spec.settings;
  }

  get bootstrapServers(): string {
    return this.brokerIds.map((id) => `127.0.0.1:${this.member(id).advertisedPort}`).join(",");
  }

  pid(node: NodeId): number {
    return this.member(node).jvm!.pid;
  }

  state(node: NodeId): NodeState {
    return this.member(node).jvm?.state ?? "down";
  }

  async kill(node: NodeId): Promise<void> {
    await this.noteRecoveryPoints(node);
    await this.member(node).jvm?.end("SIGKILL");
  }

  async stop(node: NodeId): Promise<void> {
    await this.member(node).jvm?.end("SIGTERM");
  }

  async start(node: NodeId): Promise<void> {
    // Under ZooKeeper a broker exits if it finds its previous run still registered. Under KRaft it waits.
    const registered = async () => node !== "controller" && (await this.metadata())?.isActive(node);
    while (this.spec.flavour.mode === "zookeeper" && (await registered())) await sleep(this.env.clock, 50);
    await this.launch(this.member(node));
  }

  async pause(node: NodeId): Promise<void> {
    await this.noteRecoveryPoints(node);
    this.member(node).jvm!.pause();
  }

  async resume(node: NodeId): Promise<void> {
    this.member(node).jvm!.resume();
  }

  async powerOff(broker: number): Promise<void> {
    await this.kill(broker);
    const { dir, recoveryPoints } = this.member(broker);
    loseUnflushed(this.env.disk, dir, recoveryPoints);
  }

  async wipeDisk(broker: number): Promise<void> {
    await this.kill(broker);
    await rm(this.member(broker).dir, { recursive: true, force: true });
  }

  faults(): Faults {
    return this.currentFaults;
  }

  async setFaults(faults: Faults): Promise<void> {
    const { fullDisks: wasFull, slowDisks: wasSlow } = this.currentFaults;
    this.currentFaults = faults;
    // A disk cannot be slowed from outside the JVM, so the records reach the broker late instead.
    const slowLinks = faults.slowDisks.flatMap(({ broker, ms }) =>
      [...this.brokerIds, "clients" as const].map((peer) => ({ between: [broker, peer] as const, ms: ms / 2 })),
    );
    // A delayed fetch would stay delayed after the disk has recovered, so a brief cut resets its connection.
    const resets = wasSlow
      .filter(({ broker }) => !faults.slowDisks.some((still) => still.broker === broker))
      .flatMap(({ broker }) => this.brokerIds.map((peer) => [broker, peer] as const));
    for (const member of this.members.values()) {
      if (resets.length > 0) member.faults.set({ ...faults, cuts: [...faults.cuts, ...resets] });
      member.faults.set({ ...faults, delays: [...faults.delays, ...slowLinks] });
      if (wasFull.includes(member.id) !== member.faults.isDiskFull() && this.state(member.node) !== "down") {
        await run("prlimit", [`--pid=${member.jvm!.pid}`, `--fsize=${member.faults.isDiskFull() ? 0 : "unlimited"}:`]);
      }
    }
  }

  async metadata(): Promise<MetadataImage | undefined> {
    // Every wait of a drill polls the metadata, which makes this a good place to look for discarded segments.
    for (const broker of this.brokerIds) this.discards.collect(replicaSource(this, broker));
    const { jvm } = this.member("controller");
    const records = jvm && (await this.spec.flavour.metadataRecords(jvm));
    const ports = new Map(this.brokerIds.map((id) => [id, this.member(id).advertisedPort]));
    return records && metadataImage(records, ports, this.settings);
  }

  /** Under ZooKeeper, any broker may take over from a controller that has been away. */
  async hasControllerMoved(): Promise<boolean> {
    if (this.spec.flavour.mode !== "zookeeper") return false;
    const znodes = await this.member("controller").jvm!.ask<Record<string, string>>("znodes");
    return JSON.parse(znodes?.["/controller"] ?? "{}").brokerid !== CONTROLLER_ID;
  }

  async replicas(broker: number): Promise<(ReplicaView & { recoveryPoint: number })[] | undefined> {
    const { jvm } = this.member(broker);
    return jvm && readReplicas(jvm, this.spec.flavour, broker);
  }

  /** Only the page and `status` ask for groups, and neither runs on Kafka. */
  async groups(): Promise<undefined> {}

  dataFolder(broker: number): { disk: Disk; dir: string } {
    return { disk: this.env.disk, dir: this.member(broker).dir };
  }

  onEvent(listener: (event: ClusterEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  report(event: ClusterEvent): void {
    for (const listener of this.listeners) listener(event);
  }

  async close(): Promise<void> {
    await Promise.all([...this.members.values()].map(async ({ jvm }) => jvm?.end("SIGKILL")));
    for (const proxy of this.zooKeeperProxies) proxy.close();
    this.ports.release();
    if (process.env.KEEP_KAFKA_LOGS) console.error(`Kafka's logs are in ${this.dir}`);
    else await rm(this.dir, { recursive: true, force: true });
    await this.reaper.close();
  }

  private member(node: NodeId): Member {
    return this.members.get(node)!;
  }

  private async noteRecoveryPoints(node: NodeId): Promise<void> {
    if (node === "controller" || !this.spec.proxies) return;
    for (const { topic, partition, recoveryPoint } of (await this.replicas(node)) ?? []) {
      this.member(node).recoveryPoints.set(`${topic}-${partition}`, recoveryPoint);
    }
  }

  private async placeMembers(): Promise<void> {
    const { proxies, flavour } = this.spec;
    const { ports } = this;
    for (const node of ["controller" as const, ...this.brokerIds]) {
      const [port, proxyPort, zooKeeperPort] = [await ports.take(), await ports.take(), await ports.take()];
      const advertisedPort = proxies ? proxyPort : port;
      const controller = this.members.get("controller");
      // A FaultSwitch only compares the id that it is given, so "controller" works as well as a number.
      const faults = new FaultSwitch(node as number);
      this.members.set(node, {
        node,
        id: node === "controller" ? CONTROLLER_ID : node,
        dir: join(this.dir, node === "controller" ? node : `broker-${node}`),
        port,
        advertisedPort,
        controllerPort: controller?.advertisedPort ?? advertisedPort,
        zooKeeperPort,
        faults,
        recoveryPoints: new Map(),
        lastLines: [],
      });
      if (controller && flavour.mode === "zookeeper") {
        const route = { from: zooKeeperPort, to: controller.zooKeeperPort };
        this.zooKeeperProxies.push(await startProxy(this.env, route, faults, zooKeeperTraffic));
      }
    }
  }

  private async startMembers(): Promise<void> {
    const start = async (node: NodeId): Promise<void> => {
      if (await this.launch(this.member(node))) return;
      throw new Error(`Apache Kafka's node ${node} did not start:\n${this.member(node).lastLines.join("\n")}`);
    };
    const controller = start("controller");
    // Under ZooKeeper the first broker to start becomes the controller.
    if (this.spec.flavour.mode === "zookeeper") await controller;
    await Promise.all([controller, ...this.brokerIds.map(start)]);
  }

  /** Resolves true once the node serves, and false if it exits first. */
  private async launch(member: Member): Promise<boolean> {
    const { flavour, jvmFlags, proxies } = this.spec;
    const file = `${member.dir}.properties`;
    const properties = Object.entries(flavour.properties(member, withRack(this.settings, this.racks, member.id)));
    mkdirSync(member.dir, { recursive: true });
    writeFileSync(file, properties.map(([name, value]) => `${name}=${value}\n`).join(""));
    const command = [
      // With no room to grow any file, every write fails as it would on a full disk.
      ...(member.faults.isDiskFull() ? ["prlimit", "--fsize=0:"] : []),
      "java",
      ...jvmFlags(member.node),
      "-Dorg.slf4j.simpleLogger.showDateTime=true",
      "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
      `--class-path=${this.classpath}`,
      "KafkaNode",
      file,
      flavour.mode,
      ...flavour.nodeArguments(member, file, this.settings),
    ];
    const log = createWriteStream(`${member.dir}.log`, { flags: "a" });
    const emit = (event: EventBody): void => this.report({ ...event, node: member.node, time: Date.now() });
    const jvm = (member.jvm = new Jvm(command, this.reaper, (line) => {
      log.write(`${line}\n`);
      member.lastLines = [...member.lastLines.slice(-20), line];
      const event = eventInLog(line);
      if (event) emit(event);
    }));
    void jvm.exited.then(() => {
      log.end();
      // A dead broker refuses connections, which tells a producer that nothing was written.
      member.proxy?.close();
    });
    if (!(await jvm.started)) return false;
    const route = { from: member.advertisedPort, to: member.port };
    const gated = gatedEnvironment(this.env, {
      broker: member.id,
      faults: member.faults,
      emit,
      // Only tidemark's own clients pass this gate, and they give topics by name.
      metadata: () => undefined,
      takeTurn: async (fault) => takeTurn(this, fault),
    });
    if (proxies)
      member.proxy = await startProxy(
        member.node === "controller" ? this.env : gated,
        route,
        member.faults,
        kafkaTraffic,
        (answer, version) => refusalsIn(answer, version).forEach(emit),
      );
    return true;
  }
}
