import { setTimeout as sleep } from "node:timers/promises";
import { MetadataImage, type Emit, type MetadataUpdate } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { Controller } from "../../controller.ts";
import { storeChange } from "../../metadata-store.ts";
import type { ControllerHost, HostContext } from "../controller-host.ts";
import { EtcdStore, storedCluster, type StoredCluster } from "./etcd-store.ts";
import { Etcd, unlessAway } from "./etcd.ts";
import { EtcdHealth } from "./health.ts";
import { activeKey, DeposedError, QUICK_CALL_MS, RETRY_MS, Term } from "./term.ts";

export interface EtcdOptions {
  readonly urls: readonly string[];
  /** The start of every key, which keeps apart the clusters that share an etcd. */
  readonly prefix: string;
  readonly leaseSeconds: number;
  /** Whether to move the folder's embedded metadata into etcd. */
  readonly migrate: boolean;
}

/**
 * Runs one of several controllers that share an etcd. It stands by, takes over when etcd shows no active controller,
 * and stands by again when its term ends.
 */
export class EtcdHost implements ControllerHost {
  private readonly etcd: Etcd;
  private term: Term | undefined;
  private controller: Controller | undefined;
  private running: Promise<void> | undefined;
  private stopping = false;
  private readonly health: EtcdHealth;
  /** The lease of the active controller that the last `controller-standing-by` event named. */
  private behind: string | undefined;

  static async create(context: HostContext, options: EtcdOptions): Promise<EtcdHost> {
    const { folder } = context;
    const embedded = await folder.readEmbedded();
    if (embedded && !options.migrate) {
      throw new BadInputError(
        `${folder.dir} holds a cluster's metadata. Add --migrate to move it to etcd, or choose another --dir.`,
      );
    }
    if (options.migrate && !embedded && folder.clusterId === undefined) {
      throw new BadInputError(
        `${folder.dir} holds no metadata to move. Give --migrate the --dir of the old controller.`,
      );
    }
    if (embedded) folder.join(new MetadataImage().apply(embedded).cluster.clusterId);
    return new EtcdHost(context, options, embedded);
  }

  private constructor(
    private readonly context: HostContext,
    private readonly options: EtcdOptions,
    /** Metadata that has yet to move to etcd. */
    private embedded: MetadataUpdate | undefined,
  ) {
    this.health = new EtcdHealth(options.urls.length, context.env.clock, context.emit);
    this.etcd = new Etcd(options.urls, (problem) => this.health.observe(problem));
  }

  active(): Controller | undefined {
    return this.term?.isCurrent ? this.controller : undefined;
  }

  problem(): string | undefined {
    return this.health.problem && `The controller cannot use etcd (${this.health.problem}).`;
  }

  /** `name` is what the standbys and etcdctl show for this controller. */
  startCampaigning(name: string): void {
    this.running = this.run(name).catch(this.context.env.halt);
  }

  async stop(): Promise<void> {
    this.stopping = true;
    this.term?.end("it is stopping");
    await this.running;
  }

  /**
   * This polls etcd and does not watch it. A watch could break unnoticed, or lose its revision to etcd's compaction.
   */
  private async run(name: string): Promise<void> {
    while (!this.stopping) {
      const term = await unlessAway(this.campaign(name));
      if (term) await this.serve(term);
      if (!this.stopping) await sleep(RETRY_MS);
    }
  }

  private async campaign(name: string): Promise<Term | undefined> {
    const { prefix, leaseSeconds } = this.options;
    const [holder] = await this.etcd.range(activeKey(prefix), undefined, QUICK_CALL_MS);
    if (!holder) return Term.campaign(this.etcd, prefix, name, leaseSeconds);
    // When etcd comes back it renews every lease, even that of our own ended term. Give that lease up, or all would
    // wait for it.
    if (this.term && holder.lease === this.term.lease) await this.term.resign();
    else if (holder.lease !== this.behind) {
      const stored = await storedCluster(this.etcd, prefix);
      if (stored === null) return undefined;
      this.joinCluster(stored);
      this.behind = holder.lease;
      this.context.emit({ kind: "controller-standing-by", active: holder.value.toString() });
    }
    return undefined;
  }

  private async serve(term: Term): Promise<void> {
    const { env, settings } = this.context;
    const { prefix } = this.options;
    const store = new EtcdStore(this.etcd, prefix, term);
    // What a deposed controller still decides is never stored, so its events must not be logged.
    const emit: Emit = (event) => (term.isCurrent ? this.context.emit(event) : undefined);
    const halt = (error: unknown): void => (error instanceof DeposedError ? undefined : env.halt(error));
    const controller = new Controller({ ...env, halt }, { store, settings, emit });
    this.term = term;
    if (this.stopping) term.end("it is stopping");
    try {
      const stored = await term.persist(() => storedCluster(this.etcd, prefix));
      if (stored === null) await this.seed(store);
      else this.joinCluster(stored);
      await controller.start();
      this.context.folder.join(controller.image.cluster.clusterId);
      this.controller = controller;
      await term.ended;
    } catch (error) {
      if (!(error instanceof DeposedError)) throw error;
    } finally {
      this.controller = undefined;
      controller.stop();
      await term.resign();
    }
    this.context.emit({ kind: "controller-deposed", reason: await term.ended });
  }

  /**
   * Handles an etcd that holds no metadata. That is right only for a new cluster, or for a cluster that is moving in.
   */
  private async seed(store: EtcdStore): Promise<void> {
    const { dir, clusterId } = this.context.folder;
    if (this.embedded) {
      await store.load();
      await store.write(storeChange(new MetadataImage(), this.embedded));
      this.joinCluster({ clusterId: clusterId!, version: this.embedded.version });
    } else if (clusterId !== undefined) {
      throw new BadInputError(
        `${dir} belongs to cluster ${clusterId}, and etcd has nothing under /${this.options.prefix}/. ` +
          "Check --etcd and --etcd-prefix, or restore etcd from a snapshot.",
      );
    }
  }

  private joinCluster({ clusterId: stored, version }: StoredCluster): void {
    const { folder, emit } = this.context;
    folder.join(stored);
    if (folder.clusterId !== stored) {
      throw new BadInputError(
        `${folder.dir} belongs to cluster ${folder.clusterId}, ` +
          `and /${this.options.prefix}/ in etcd holds cluster ${stored}. ` +
          "Choose another --etcd-prefix or --dir.",
      );
    }
    if (!this.embedded) return;
    if (version < this.embedded.version) {
      throw new BadInputError(
        "etcd holds an older copy of this cluster. " +
          `Delete the keys under /${this.options.prefix}/, or choose another --etcd-prefix.`,
      );
    }
    folder.retireEmbedded();
    emit({ kind: "metadata-moved", metadataVersion: this.embedded.version });
    this.embedded = undefined;
  }
}
