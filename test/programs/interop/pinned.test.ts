// A client that is told the brokers' release skips ApiVersions, and sends that release's newest request versions.
import { afterAll, beforeAll, test } from "vitest";
import { CLIENTS } from "./support/clients.ts";
import { InteropCluster } from "./support/cluster.ts";
import { run } from "../support/programs.ts";

/** Neither client knows 4.4 yet. */
const RELEASES = "2.4 2.5 2.6 2.7 2.8 3.0 3.1 3.2 3.3 3.4 3.5 3.6 3.7 3.8 3.9 4.0 4.1 4.2 4.3".split(" ");

let cluster: InteropCluster;
beforeAll(async () => void (cluster = await InteropCluster.start(1)));
afterAll(() => cluster?.close());

test.for((["kafka-python", "sarama"] as const).flatMap((name) => RELEASES.map((release) => [name, release] as const)))(
  "%s, pinned to Kafka %s, makes a topic, writes, reads in a group, commits and describes",
  async ([name, release], { expect }) => {
    const said = await run([...CLIENTS[name], "pinned", cluster.servers, `${name}-${release}`, release]);
    expect(JSON.parse(said)).toEqual({ read: release, committed: 1, state: "Empty", isListed: true });
  },
);
