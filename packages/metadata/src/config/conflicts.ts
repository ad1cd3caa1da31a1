// Values that are legal one by one, and that Kafka refuses together.
import { ConfigError, formatConfigValue, type Settings } from "./definition.ts";
import { serverConfigs } from "./server.ts";

/** The first of a pair must not exceed the second. */
const ORDERED = [
  ["min.compaction.lag.ms", "max.compaction.lag.ms"],
  ["replica.fetch.wait.max.ms", "replica.lag.time.max.ms"],
  ["replica.fetch.wait.max.ms", "replica.socket.timeout.ms"],
] as const;

/** Throws a `ConfigError` for a conflict. `settings` are a server's, or a topic's over its cluster's `defaults`. */
export function checkConflicts(settings: Settings, defaults: Settings = {}): void {
  for (const [lower, upper] of ORDERED) {
    // A topic's own lag time, which only tidemark has, is no conflict: that topic's followers shorten their wait.
    const given = lower === "replica.fetch.wait.max.ms" ? settings : { ...defaults, ...settings };
    const [low, high = formatConfigValue(serverConfigs[upper].default)] = [given[lower], given[upper]];
    if (!(Number(low) > Number(high))) continue;
    const conflict = `${lower}=${low} is above ${upper}=${high}`;
    throw new ConfigError(lower, `${conflict}, which Kafka refuses. Lower the first, or raise the second.`);
  }
}
