import type { ApiVersions, Response } from "@tidemark/protocol";
import type { ChooseVersion } from "./connection.ts";
import { KafkaError } from "./errors.ts";

/** Returns a function that chooses the newest version of a request that both the client and the broker know. */
function commonVersions(broker: string, { apiKeys }: Response<typeof ApiVersions>): ChooseVersion {
  const served = new Map(apiKeys.map((range) => [range.apiKey, range]));
  return ({ key, name, sends: [min, max] }) => {
    const range = served.get(key);
    if (range && range.maxVersion >= min && range.minVersion <= max) return Math.min(max, range.maxVersion);
    const has = range ? `${name} v${range.minVersion} to v${range.maxVersion}` : `no ${name} requests`;
    const [age, remedy] = range && range.minVersion > max ? ["new", "tidemark"] : ["old", "the broker"];
    throw new KafkaError(
      "UNSUPPORTED_VERSION",
      `The broker at ${broker} is too ${age}: it serves ${has}, and tidemark sends v${min} to v${max}. Upgrade ${remedy}.`,
    );
  };
}

/** What the brokers have told one client of their versions. */
export class KnownVersions {
  private readonly byBroker = new Map<string, ChooseVersion>();
  private latest: ChooseVersion | undefined;

  /** A broker that has not answered yet is taken to have the versions of the last one that did. */
  of(broker: string): ChooseVersion | undefined {
    return this.byBroker.get(broker) ?? this.latest;
  }

  learn(broker: string, answer: Response<typeof ApiVersions>): void {
    this.byBroker.set(broker, (this.latest = commonVersions(broker, answer)));
  }
}
