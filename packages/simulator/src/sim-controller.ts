import type { Controller, MetadataStore } from "@tidemark/controller";
import { ControllerUnreachableError, MetadataImage } from "@tidemark/metadata";
import type { ControlCall, ControllerLink, MetadataRecord } from "@tidemark/metadata";
import { sleep } from "@tidemark/runtime";
import type { SimNetwork } from "./sim-network.ts";
import type { SimProcess } from "./sim-process.ts";

const HALF_WRITE_MS = 1;

/** What the controller has stored. A crash during a write may come before it lands or after. */
export class SimStore {
  private version = 0;
  private readonly records = new Map<string, MetadataRecord>();
  private cached: MetadataImage | undefined;

  /** The truth about the cluster, whether or not a controller is there to tell it. */
  get image(): MetadataImage {
    // The map keeps each topic ahead of its partitions, as they were first stored.
    return (this.cached ??= new MetadataImage().apply({
      version: this.version,
      full: true,
      records: [...this.records.values()],
    }));
  }

  of({ clock }: SimProcess): MetadataStore {
    return {
      load: async () => ({ version: this.version, records: [...this.records.values()] }),
      write: async ({ version, put, remove }) => {
        await sleep(clock, HALF_WRITE_MS);
        for (const [key, record] of put) this.records.set(key, record);
        for (const key of remove) this.records.delete(key);
        this.version = version;
        this.cached = undefined;
        await sleep(clock, HALF_WRITE_MS);
      },
    };
  }
}

export interface ControlRoute {
  /** The controller, if it listens. */
  target(): { process: SimProcess; controller: Pick<Controller, "handle"> } | undefined;
  /** Extra time that this one request spends on its way. Each call has a connection of its own, so others overtake. */
  holdMs(name: ControlCall, request: unknown): number;
}

export function simControllerLink(caller: SimProcess, network: SimNetwork, route: ControlRoute): ControllerLink {
  return {
    call: (name, request, timeoutMs) =>
      new Promise((resolve, reject) => {
        const fail = (problem: string): void => reject(new ControllerUnreachableError(problem));
        const timer = caller.clock.setTimer(timeoutMs, () => fail(`no answer within ${timeoutMs} ms`));
        const answer = (settle: () => void): void => {
          caller.at(network.arrivalTime(), () => {
            timer.cancel();
            settle();
          });
        };
        const target = caller.alive ? route.target() : undefined;
        if (target === undefined) return answer(() => fail("connect ECONNREFUSED"));
        const { process: host, controller } = target;
        const reset = (): void => answer(() => fail("the connection was reset"));
        host.onExit.add(reset);
        host.at(network.arrivalTime() + route.holdMs(name, request), () => {
          controller.handle(name, request).then((response) => {
            host.onExit.delete(reset);
            if (host.alive) answer(() => resolve(response));
          }, host.halt);
        });
      }),
  };
}
