import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { partitionName } from "@tidemark/protocol";
import type { Frame, Picture } from "../../model.ts";
import type { Act } from "../backends/backend.ts";
import { LongName } from "../controls/long-name.tsx";
import { capitalised, classes } from "../format.ts";
import { Term } from "../glossary/terms.tsx";
import { useWords } from "../language.ts";
import { GroupRow } from "./group-row.tsx";
import { HEADLINES } from "./headline-words.ts";
import { LogWindow } from "./log-window.tsx";
import { Inspector, Legend, type Inspected } from "./record.tsx";
import { ReplicaLabel } from "./replica-label.tsx";
import { isFold, Scale } from "./scale.ts";
import { SITUATIONS } from "./situations.ts";
import { Track } from "./track.tsx";
import { PICTURE_WORDS } from "./words.ts";

function Axis({ scale, browse }: { scale: Scale; browse?: (offset: number) => void }): JSX.Element {
  const words = useWords(PICTURE_WORDS);
  return (
    <div class="replica axis">
      <span>
        <Term id="offset">offset</Term>
      </span>
      <div class="lane">
        {scale.columns.map((column, index) => {
          const { from, to } = column;
          // A long offset is written in full only in the first column, and after a fold.
          const isShort = from >= 10_000 && index > 0 && !isFold(scale.columns[index - 1]!);
          if (!isFold(column)) return <span key={from}>{isShort ? `…${String(from).slice(-3)}` : from}</span>;
          const label = words.folded(column);
          return (
            <button
              key={from}
              class="quiet"
              title={label}
              aria-label={label}
              disabled={!browse}
              onClick={() => browse?.(index === scale.columns.length - 1 ? from : to)}
            >
              ⋯
            </button>
          );
        })}
      </div>
    </div>
  );
}

interface ReplicaLogsProps {
  readonly picture: Picture;
  readonly frame: Frame;
  /** If true, the legend explains only what is drawn. */
  readonly isBrief?: boolean;
  readonly aside?: ComponentChildren;
  readonly act?: Act;
  /** Called when a fold is pressed, to draw the log around `offset`. */
  readonly browse?: (offset: number) => void;
}

/** The centre of every page: one partition's replicas as rows of records, aligned by offset. */
export function ReplicaLogs({ picture, frame, isBrief, aside, act, browse }: ReplicaLogsProps): JSX.Element {
  const [inspected, inspect] = useState<Inspected>();
  const scale = new Scale(picture.columns);
  const lacksController = frame.nodes.some(({ id, state }) => id === "controller" && state !== "up");
  const words = useWords(PICTURE_WORDS);
  const { situation, brokers: concerned } = picture.headline;
  const [[tone, term], [label, tell]] = [SITUATIONS[situation], useWords(HEADLINES)[situation]];
  const groups = frame.groups.filter(({ topics }) => topics.includes(picture.topic));
  return (
    <>
      <header class="headline">
        <h2>
          <LongName name={partitionName(picture)} />
        </h2>
        <Term id={term} class={`badge verdict ${tone}`}>
          {label}
        </Term>
        <p>
          {capitalised(tell(concerned, picture))} {lacksController && <b>{words.noController}</b>}
        </p>
        {aside}
      </header>
      <LogWindow picture={picture}>
        <div class="tide">
          <div style={{ width: scale.edge(picture.highWatermark) }} />
        </div>
        <Axis scale={scale} browse={browse} />
        {picture.rows.map((row) => (
          <div
            key={row.broker}
            class={classes("replica", row.state, row.role)}
            role="group"
            aria-label={words.replicaOn(row.broker)}
          >
            <ReplicaLabel row={row} picture={picture} act={act} />
            <Track row={row} scale={scale} isCompacted={picture.isCompacted} inspected={inspected} inspect={inspect} />
          </div>
        ))}
        {groups.map((group) => (
          <GroupRow key={group.id} group={group} partition={partitionName(picture)} scale={scale} />
        ))}
      </LogWindow>
      {inspected ? (
        <Inspector {...inspected} picture={picture} close={() => inspect(undefined)} />
      ) : (
        <Legend picture={picture} isBrief={isBrief} />
      )}
    </>
  );
}
