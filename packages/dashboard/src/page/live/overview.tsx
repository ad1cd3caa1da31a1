import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { partitionName } from "@tidemark/protocol";
import type { MomentView, PartitionTile } from "../../model.ts";
import { rove } from "../browser/roving-focus.ts";
import { Card } from "../controls/controls.tsx";
import { formatNumber } from "../format.ts";
import { Term } from "../glossary/terms.tsx";
import { useWords } from "../language.ts";
import { HEADLINES } from "../picture/headline-words.ts";
import { SITUATIONS } from "../picture/situations.ts";
import { PICTURE_WORDS } from "../picture/words.ts";
import { LIVE_WORDS } from "./words.ts";

type Choose = (partition: string) => void;

function Tile({ tile, isChosen, choose }: { tile: PartitionTile; isChosen: boolean; choose?: Choose }): JSX.Element {
  const [[tone, , sign], [situation]] = [SITUATIONS[tile.situation], useWords(HEADLINES)[tile.situation]];
  const label = `${partitionName(tile)}: ${situation}, ${useWords(LIVE_WORDS).tile(tile.leader, tile.isr, tile.replicas)}`;
  const onClick = (event: MouseEvent): void => {
    event.preventDefault();
    choose?.(partitionName(tile));
  };
  return (
    <a
      class={`tile ${tone} ${tile.situation}`}
      href={choose ? location.hash : `#live/${partitionName(tile)}`}
      onClick={choose && onClick}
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

/** A tile for each partition, and the groups' lag. Without `choose`, a click on a tile puts it into the address. */
export function Partitions(props: { state: MomentView; chosen: string | undefined; choose?: Choose }): JSX.Element {
  const { state, chosen, choose } = props;
  const [words, pictureWords] = [useWords(LIVE_WORDS), useWords(PICTURE_WORDS)];
  const { overview, groups, records } = state;
  const { partitions, troubled, tiles } = overview;
  const topics = useMemo(() => {
    const byTopic = new Map<string, JSX.Element[]>(tiles.map(({ topic }) => [topic, []]));
    for (const tile of tiles) {
      byTopic
        .get(tile.topic)!
        .push(<Tile key={tile.partition} tile={tile} isChosen={partitionName(tile) === chosen} choose={choose} />);
    }
    return [...byTopic].map(([topic, links]) => (
      <div key={topic} class="topic">
        <b title={topic}>{topic}</b>
        {links}
      </div>
    ));
  }, [tiles, chosen]);
  return (
    <Card title={words.partitions} aside={<span class="hint">{words.health(troubled, partitions, records)}</span>}>
      <div class="tiles" onKeyDown={rove}>
        {topics}
        {tiles.length < partitions && <p class="hint">and {formatNumber(partitions - tiles.length)} more</p>}
      </div>
      {groups.length > 0 && (
        <ul class="groups" aria-label="Group lag">
          {groups.map(({ group, protocol, topic, lag }) => (
            <li key={`${group}/${topic}`}>
              <span>
                <Term id="group">{pictureWords.group}</Term> <b>{group}</b> {words.onTopic(topic)}{" "}
                <Term id="group-protocol">{pictureWords.groupProtocol(protocol)}</Term>
              </span>
              <span>
                <Term id="group-lag">{words.lag}</Term> {lag === null ? words.unknown : formatNumber(lag)}
              </span>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
