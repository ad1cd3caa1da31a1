// A cluster's layout is its brokers, racks, ports and settings. It is kept in the cluster's folder as cluster.json.
import { join } from "node:path";
import * as z from "zod/mini";
import { checkSettings, serverConfigs, upgradeSettings, type Settings } from "@tidemark/metadata";
import { BadInputError, ExplainedError, type Disk } from "@tidemark/runtime";
import { dealRacks, rackOf, racksProblem, type Racks } from "../racks.ts";
import { probePort } from "./free-ports.ts";

const MAX_BROKERS = 20;
const DEFAULT_BROKERS = 3;
const LAYOUT_FILE = "cluster.json";
const METRICS_PORT_OFFSET = 100;

/** The first broker's port leaves room for the two ports below it and the metrics ports above. */
const MIN_PORT = 1026;
const MAX_PORT = 65_535 - METRICS_PORT_OFFSET - MAX_BROKERS;

const port = z.int().check(z.minimum(0), z.maximum(65_535));
const layoutSchema = z.object({
  settings: z.record(z.string(), z.string()),
  /** The names of the racks. They are given to the brokers in turn, so that a cluster that grows keeps its pattern. */
  racks: z.optional(z.array(z.string())),
  dashboard: port,
  controller: port,
  brokers: z.array(z.object({ kafka: port, http: port })),
});

/** What a cluster keeps from one start to the next. A port is 0 until a free one has been picked. */
export type ClusterLayout = z.infer<typeof layoutSchema>;

/** What a user asks for. An option that is left out keeps the value that is saved in the folder. */
export interface LayoutRequest {
  readonly brokers?: number;
  /** Either the names of racks to give to the brokers in turn, or the brokers of each rack. */
  readonly racks?: readonly string[] | Racks;
  /** The first broker's port, or 0 for free ones. */
  readonly port?: number;
  /** The first broker's port in a new folder, if `port` is left out. */
  readonly defaultPort?: number;
  readonly settings?: Settings;
  /** Drops the settings that the folder has kept. */
  readonly forgetSettings?: boolean;
}

/** How many brokers the racks need: one for each name in a list, or every broker in a map. */
function brokersIn(racks: LayoutRequest["racks"] = []): number {
  if (typeof racks === "object" && racks !== null) return Object.values(racks).flat().length;
  throw new BadInputError(
    'racks must be a list such as ["east", "west"], or a map such as { east: [1, 2], west: [3] }.',
  );
}

function rackNames(given: NonNullable<LayoutRequest["racks"]>, count: number): string[] {
  const racks = Array.isArray(given) ? dealRacks(given, count) : (given as Racks);
  const problem = racksProblem(racks, count);
  if (problem) throw new BadInputError(problem);
  if (Array.isArray(given)) return given;
  return Array.from({ length: count }, (_, index) => rackOf(racks, index + 1) ?? []).flat();
}

export function checkLayoutRequest({ racks, brokers = brokersIn(racks) || 1, port: first = 0 }: LayoutRequest): void {
  const isWithin = (value: number, min: number, max: number): boolean =>
    Number.isInteger(value) && value >= min && value <= max;
  if (!isWithin(brokers, 1, MAX_BROKERS)) {
    throw new BadInputError(`The number of brokers must be a whole number from 1 to ${MAX_BROKERS}.`);
  }
  if (first !== 0 && !isWithin(first, MIN_PORT, MAX_PORT)) {
    throw new BadInputError(`The port must be a whole number from ${MIN_PORT} to ${MAX_PORT}, or 0 for free ports.`);
  }
}

export function saveLayout(disk: Disk, dir: string, layout: ClusterLayout): void {
  disk.writeFile(join(dir, LAYOUT_FILE), Buffer.from(`${JSON.stringify(layout, null, 2)}\n`));
}

function loadLayout(disk: Disk, dir: string): ClusterLayout | undefined {
  const path = join(dir, LAYOUT_FILE);
  const bytes = disk.readFile(path);
  if (bytes === undefined) return undefined;
  try {
    const layout = layoutSchema.parse(JSON.parse(new TextDecoder().decode(bytes)));
    return { ...layout, settings: checkSettings(serverConfigs, upgradeSettings(layout.settings)) };
  } catch {
    throw new BadInputError(`${path} is damaged. Delete it, and give --brokers, --port and --set again.`);
  }
}

export async function planLayout(disk: Disk, dir: string, request: LayoutRequest): Promise<ClusterLayout> {
  const saved = loadLayout(disk, dir);
  const least = saved?.brokers.length ?? (Array.isArray(request.racks) ? DEFAULT_BROKERS : 0);
  const count = request.brokers ?? (Math.max(least, brokersIn(request.racks)) || DEFAULT_BROKERS);
  if (saved && count < saved.brokers.length) {
    throw new BadInputError(
      `${dir} holds a cluster of ${saved.brokers.length} brokers, and cannot shrink to ${count}. ` +
        `Leave out --brokers, or choose another --dir.`,
    );
  }
  const racks = rackNames(request.racks ?? saved?.racks ?? [], count);
  const first = request.port ?? (saved ? undefined : (request.defaultPort ?? 0));
  const choose = async (user: string, offset: number, kept = 0): Promise<number> => {
    const wanted = first ? first + offset : kept;
    if (wanted === 0 || (await probePort(wanted))) return wanted;
    if (first === 0) return 0;
    throw new ExplainedError(
      `Port ${wanted}, for ${user}, is already in use. Stop what listens there, or give another --port (0 picks free ports).`,
    );
  };
  const brokers: ClusterLayout["brokers"] = [];
  for (let index = 0; index < count; index++) {
    brokers.push({
      kafka: await choose(`broker ${index + 1}`, index, saved?.brokers[index]?.kafka),
      http: await choose(`broker ${index + 1}'s metrics`, METRICS_PORT_OFFSET + index, saved?.brokers[index]?.http),
    });
  }
  return {
    settings: { ...(request.forgetSettings ? {} : saved?.settings), ...request.settings },
    ...(racks.length > 0 && { racks }),
    controller: await choose("the controller", -1, saved?.controller),
    dashboard: await choose("the live view", -2, saved?.dashboard),
    brokers,
  };
}
