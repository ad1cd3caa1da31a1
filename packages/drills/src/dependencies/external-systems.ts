import { formatAddress } from "@tidemark/runtime";
import type { AppContext } from "../apps/app-context.ts";
import type { LocalServer } from "../apps/app-host.ts";
import { describeFailure } from "../apps/commands.ts";
import { ApiCalls, parseApiResponse } from "../destinations/api-calls.ts";
import { StoredRows, type StoreOptions } from "../destinations/stored-rows.ts";
import { apisOf, callsTo, dependsOf, storesOf, type AppSpec } from "../language/app-spec.ts";
import { describeBadAddress, parseDependencyAddress, VARIABLE_IN_ADDRESS } from "./address.ts";
import { Dependency } from "./dependency.ts";
import { fillAddress } from "./drill-passwords.ts";

/** All that an app uses besides Kafka: its stores, the proxies in front of its servers, and its APIs. */
export class ExternalSystems {
  readonly dependencies: Dependency[] = [];
  /** The stores and the APIs, each by its name as a destination. */
  readonly stores: ReadonlyMap<string, StoredRows>;
  readonly apis: ReadonlyMap<string, ApiCalls>;
  /** The app's environment variables. `open` adds those that point the app at the proxies and APIs. */
  readonly appEnv: Record<string, string>;
  /** The variables of the `outputs` and `reset` commands, which get the real addresses. */
  private readonly commandEnv: Record<string, string>;
  private readonly served: LocalServer[] = [];

  constructor(
    private readonly context: AppContext,
    private readonly spec: AppSpec,
    private readonly hooks: Pick<StoreOptions, "isExcused" | "giveUp">,
  ) {
    const [{ tokens, commands }, { clock }] = [context, context.watch.cluster.env];
    this.appEnv = Object.fromEntries(Object.entries(spec.env ?? {}).map(([key, value]) => [key, String(value)]));
    const addresses = dependsOf(spec).map(([name, address]) => [name, fillAddress(address, commands.host.variables)]);
    const env = (this.commandEnv = { ...this.appEnv, ...Object.fromEntries(addresses) });
    this.stores = new Map(
      storesOf(spec).map(([name, run]) => [name, new StoredRows({ clock, tokens, commands, run, env, ...hooks })]),
    );
    this.apis = new Map(apisOf(spec).map(([name]) => [callsTo(name), new ApiCalls(clock, tokens, name)]));
  }

  /** Starts the proxies and APIs, and runs the `reset` command. Any failure is passed to `giveUp`. */
  async open(): Promise<void> {
    const { spec, context, commandEnv: env } = this;
    for (const [name, written] of dependsOf(spec)) await this.openProxy(name, written);
    for (const [name, answer] of apisOf(spec)) {
      const calls = this.apis.get(callsTo(name))!;
      const onTrouble = (reason: string): void => this.hooks.giveUp(`tidemark could not play ${name} (${reason}).`);
      const gate = this.add(name, true);
      const api = await context.commands.host.api(
        parseApiResponse(answer)!,
        gate,
        (call) => calls.carryOut(call),
        onTrouble,
      );
      this.served.push(api);
      this.appEnv[name] = `http://${formatAddress(api.address)}`;
    }
    const reset = spec.reset === undefined ? undefined : await context.commands.run({ run: spec.reset, env });
    if (reset?.failure) this.hooks.giveUp(`The reset command ${describeFailure(reset)}.`);
  }

  async close(): Promise<void> {
    for (const part of [...this.stores.values(), ...this.dependencies]) part.close();
    await Promise.all(this.served.map((server) => server.close()));
  }

  private async openProxy(name: string, written: string): Promise<void> {
    const [{ host }, { giveUp }] = [this.context.commands, this.hooks];
    const unset = [...written.matchAll(VARIABLE_IN_ADDRESS)].find(([, variable]) => !(variable! in host.variables));
    if (unset) return giveUp(`The address of ${name} needs the variable ${unset[1]}, which is not set. Set it.`);
    const address = parseDependencyAddress(this.commandEnv[name]!);
    if (!address) return giveUp(describeBadAddress(name));
    const proxy = await host.proxy(address.target, this.add(name, false), (reason) =>
      giveUp(
        `${name} cannot be reached at ${formatAddress(address.target)} (${reason}). Start it, or correct its address.`,
      ),
    );
    this.served.push(proxy);
    this.appEnv[name] = address.through(proxy.address);
  }

  private add(name: string, isApi: boolean): Dependency {
    this.dependencies.push(new Dependency(this.context.watch.cluster, this.context.tokens, name, isApi));
    return this.dependencies.at(-1)!;
  }
}
