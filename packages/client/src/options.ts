import { checkSettings, resolveConfig } from "@tidemark/metadata";
import type { ConfigDefinitions, connectionConfigs, Resolved, SettingsInit } from "@tidemark/metadata";

/** Where the cluster is, and configs under Kafka's names. Any value may also be given as text. */
export type ClientOptions<D extends ConfigDefinitions> = {
  /** `HOST:PORT`, separated by commas. */
  readonly bootstrapServers: string;
} & { readonly [K in keyof D]?: D[K]["default"] | string };

export type ConnectionConfig = Resolved<typeof connectionConfigs>;

/** Throws a `ConfigError` for an unknown name or a bad value. */
export function readConfig<D extends ConfigDefinitions>(definitions: D, settings: SettingsInit): Resolved<D> {
  return resolveConfig(definitions, checkSettings(definitions, settings));
}
