// How the time and memory of `tidemark check` grow with the number of topics. The cluster is a stand-in that answers
// from memory, since creating 5,000 real topics takes far longer than checking them.
import { ApiVersions, DescribeConfigs, encodeResponse, ListPartitionReassignments, Metadata } from "@tidemark/protocol";
import { Reader, readRequestBody, readRequestHeader } from "@tidemark/protocol";
import type { Address } from "@tidemark/runtime";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { run } from "../test/kafka/support/jvm.ts";
import { Figures } from "./figures.ts";

const SIZES = { "500 topics": 500, "5,000 topics": 5000 };
type Side = keyof typeof SIZES;
const PARTITIONS = 12;
const RACKS = ["east", "east", "west", "west", "north", "north"];
const LIMITS = { maxFrameBytes: 1 << 20, maxPartialBytes: 1 << 24, maxConnections: 100 };
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

/** One topic in three has two replicas in a rack. */
function topicAt(number: number) {
  const partitions = Array.from({ length: PARTITIONS }, (_, index) => {
    const replicas = [0, 1, 2].map((step) => (index + step * (number % 3 === 0 ? 1 : 2)) % RACKS.length);
    return { errorCode: 0, index, leader: replicas[0]!, replicas, isr: replicas };
  });
  return { errorCode: 0, name: `topic-${number}`, partitions };
}

function answer(frame: Buffer, address: Address, size: number): Buffer[] {
  const reader = new Reader(frame);
  const header = readRequestHeader(reader);
  if (header.apiKey === Metadata.key) {
    const wantsAll = readRequestBody(Metadata, header.version, reader).topics === null;
    const topics = Array.from({ length: wantsAll ? size : 0 }, (_, number) => topicAt(number));
    return encodeResponse(Metadata, header, { brokers: RACKS.map((rack, id) => ({ id, rack, ...address })), topics });
  }
  if (header.apiKey === DescribeConfigs.key) {
    const results = readRequestBody(DescribeConfigs, header.version, reader).resources.map((resource, index) => {
      const configs = [
        { name: "min.insync.replicas", value: index % 10 === 0 ? "1" : "2", readOnly: false, source: 1 },
        { name: "unclean.leader.election.enable", value: "false", readOnly: false, source: 5 },
      ];
      return { errorCode: 0, ...resource, configs };
    });
    return encodeResponse(DescribeConfigs, header, { results });
  }
  if (header.apiKey === ListPartitionReassignments.key) {
    return encodeResponse(ListPartitionReassignments, header, { errorCode: 0, topics: [] });
  }
  const served = [Metadata, DescribeConfigs, ListPartitionReassignments];
  const apiKeys = served.map(({ key, minVersion, maxVersion }) => ({ apiKey: key, minVersion, maxVersion }));
  return encodeResponse(ApiVersions, header, { errorCode: 0, apiKeys });
}

export async function checkGrowth(rounds: number): Promise<Figures<Side>> {
  const figures = new Figures<Side>(["5,000 topics", "500 topics"]);
  for (const [side, size] of Object.entries(SIZES) as [Side, number][]) {
    const listener = await nodeEnvironment().network.listen({ host: "127.0.0.1", port: 0 }, LIMITS, (socket) =>
      socket.on({ frame: (frame) => socket.send(answer(frame, listener.address, size)), close() {} }),
    );
    const command = [
      "--import",
      REPORT_USAGE,
      "dist/cli.js",
      "check",
      `--bootstrap-server=127.0.0.1:${listener.address.port}`,
    ];
    for (let round = 0; round < rounds; round++) {
      // It finds risks, and so exits with 1.
      const { stdout, stderr } = await run(process.execPath, command).catch(
        (failed: Record<"stdout" | "stderr", string>) => failed,
      );
      if (!stdout.includes(`Checked ${size} topics`))
        throw new Error(`check did not report on ${size} topics:\n${stdout}${stderr}`);
      const usage = JSON.parse(stderr.trim().split("\n").at(-1)!) as NodeJS.ResourceUsage;
      figures.add("CPU of check, s", side, (usage.userCPUTime + usage.systemCPUTime) / 1e6);
      figures.add("Its peak memory, MiB", side, usage.maxRSS / 1024);
      figures.add("Lines that it prints", side, stdout.trimEnd().split("\n").length);
    }
    listener.close();
  }
  return figures;
}
