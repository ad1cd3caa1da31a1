import type { NodeView } from "../../model.ts";

interface NodeGroup {
  /** Undefined for the controller, and for the brokers of a cluster without racks. */
  readonly rack: string | undefined;
  readonly members: readonly NodeView[];
}

/** The nodes with each rack's brokers side by side. */
export function byRack(nodes: readonly NodeView[]): NodeGroup[] {
  const racks = [...new Set(nodes.map(({ rack }) => rack))];
  return racks.map((rack) => ({ rack, members: nodes.filter((node) => node.rack === rack) }));
}
