import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { partitionName } from "@tidemark/protocol";
import type { LiveState, PartitionTile } from "../../model.ts";
import { Card } from "../controls.tsx";
import { counted, number } from "../format.ts";
import { rove } from "../roving.ts";
import { Term } from "../terms/terms.tsx";

const HEALTH: Record<PartitionTile["health"], [sign: string, text: string]> = {
  healthy: ["", "in sync"],
  "under-replicated": ["▲", "under-replicated"],
  "under-min-isr": ["!", "below min ISR"],
  unconfirmed: ["?", "led by a broker that the controller has fenced"],
  "leader-away": ["✕", "the leader is away"],
  offline: ["✕", "offline"],
};

function Tile({ tile, isChosen }: { tile: PartitionTile; isChosen: boolean }): JSX.Element {
  const [sign, health] = HEALTH[tile.health];
  const leader = tile.leader === null ? "no leader" : `leader ${tile.leader}`;
  const label = `${partitionName(tile)}: ${health}, ${leader}, ${tile.isr} of ${tile.replicas} replicas in the ISR`;
  return (
    <a
      class={`tile ${tile.health}`}
      href={`#live/${partitionName(tile)}`}
      title={label}
      aria-label={label}
      aria-current={isChosen}
      tabIndex={isChosen || tile.partition === 0 ? 0 : -1}
    >
      {tile.partition}
      {sign && <sup>{sign}</sup>}
    </a>
  );
}

export function Partitions({ state, chosen }: { state: LiveState; chosen: string | undefined }): JSX.Element {
  const { overview, groups, records } = state;
  const { partitions, troubled, tiles } = overview;
  const topics = useMemo(() => {
    const byTopic = new Map<string, JSX.Element[]>(tiles.map(({ topic }) => [topic, []]));
    for (const tile of tiles) {
      byTopic
        .get(tile.topic)!
        .push(<Tile key={tile.partition} tile={tile} isChosen={partitionName(tile) === chosen} />);
    }
    return [...byTopic].map(([topic, links]) => (
      <div key={topic} class="topic">
        <b title={topic}>{topic}</b>
        {links}
      </div>
    ));
  }, [tiles, chosen]);
  const health =
    troubled > 0 ? `${number(troubled)} of ${number(partitions)} in trouble` : `${number(partitions)} in sync`;
  return (
    <Card
      title="Partitions"
      class="partitions"
      aside={<span class="hint">{`${health} · ${counted(records, "record")}`}</span>}
    >
      <div class="tiles" onKeyDown={rove}>
        {topics}
        {tiles.length < partitions && <p class="hint">and {number(partitions - tiles.length)} more</p>}
      </div>
      {groups.length > 0 && (
        <ul class="groups" aria-label="Group lag">
          {groups.map(({ group, protocol, topic, lag }) => (
            <li key={`${group}/${topic}`}>
              <span>
                <Term id="group">Group</Term> <b>{group}</b> on {topic},{" "}
                <Term id="group-protocol">{protocol} protocol</Term>
              </span>
              <span>
                <Term id="group-lag">lag</Term> {lag === null ? "unknown" : number(lag)}
              </span>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
