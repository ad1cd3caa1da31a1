import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Act } from "../cluster/node-actions.tsx";
import { classes, compact, counted, number, offsets, partitionName } from "../format.ts";
import type { NodeView, Picture, RecordCell, ReplicaRow, Span } from "../index.ts";
import { rove } from "../roving.ts";
import { headlineOf } from "./headline.ts";
import { Inspector, Legend, RecordBox, type Inspected } from "./record.tsx";
import { ReplicaLabel } from "./replica-label.tsx";

const MIN_SLOTS = 10;
const CHARACTERS_ACROSS = 94;

const isFold = ({ from, to }: Span): boolean => to - from > 1;

/** Where offsets lie across the picture. */
class Scale {
  /** The columns, and room for the LEO's label. */
  readonly slots: number;

  constructor(readonly columns: readonly Span[]) {
    this.slots = Math.max(MIN_SLOTS, columns.length + ((columns.at(-1)?.to ?? 0) < 1000 ? 1 : 2));
  }

  column(offset: number): number {
    const index = this.columns.findIndex(({ to }) => offset < to);
    return index < 0 ? this.columns.length : index;
  }

  /** The boundary just before `offset`. Inside a fold, it is the fold's middle. */
  edge(offset: number): string {
    const index = this.column(offset);
    const inside = offset > (this.columns[index]?.from ?? Infinity) ? 0.5 : 0;
    return `${((index + inside) / this.slots) * 100}%`;
  }
}

function Axis({ scale, browse }: { scale: Scale; browse?: (offset: number) => void }): JSX.Element {
  return (
    <div class="replica axis">
      <span>offset</span>
      <div class="lane">
        {scale.columns.map((column, index) => {
          const { from, to } = column;
          // Long offsets are given in full only where the count starts or resumes.
          const isShort = from >= 10_000 && index > 0 && !isFold(scale.columns[index - 1]!);
          if (!isFold(column)) return <span key={from}>{isShort ? `…${String(from).slice(-3)}` : from}</span>;
          const label = `${counted(to - from, "offset")} folded: ${offsets(column)}`;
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

function Track({
  row,
  scale,
  inspect,
}: {
  row: ReplicaRow;
  scale: Scale;
  inspect: (one: Inspected) => void;
}): JSX.Element {
  const boxes = (records: readonly RecordCell[]): JSX.Element[] =>
    records.map((record, index) => (
      <RecordBox
        key={`${record.epoch}/${record.offset}`}
        broker={row.broker}
        record={record}
        column={scale.column(record.offset)}
        room={Math.floor(CHARACTERS_ACROSS / scale.slots)}
        isTabStop={index === records.length - 1}
        inspect={inspect}
      />
    ));
  const folds = ({ from, to }: Span): (JSX.Element | null)[] =>
    scale.columns.map((column, index) => {
      const held = Math.min(column.to, to) - Math.max(column.from, from);
      return isFold(column) && held > 0 ? (
        <span key={index} class="fold" style={{ gridColumn: index + 1 }} title={counted(held, "record")}>
          {compact(held)}
          <small>more</small>
        </span>
      ) : null;
    });
  const side = (offset: number): string => (scale.column(offset) > scale.slots * 0.7 ? "before" : "after");
  return (
    <div class="track" onKeyDown={rove}>
      <div class="lane log">
        {folds({ from: row.logStartOffset, to: row.leo })}
        {boxes(row.records)}
        {row.highWatermark !== null && (
          <span class="mark hw" style={{ left: scale.edge(row.highWatermark) }}>
            <span>HW {number(row.highWatermark)}</span>
          </span>
        )}
        <span class="mark leo" style={{ left: scale.edge(row.leo) }}>
          <span>LEO {number(row.leo)}</span>
          {row.holdsBackHighWatermark && <em class={side(row.leo)}>◀ holds back the HW</em>}
        </span>
      </div>
      {row.removals
        .filter(({ records }) => records.length > 0)
        .map((removal, index) => (
          <div key={index} class="lane removed">
            {folds(removal)}
            {boxes(removal.records)}
            <span
              class={`caption ${scale.column(removal.from) > scale.slots / 3 ? "before" : "after"}`}
              style={{ left: scale.edge(scale.column(removal.from) > scale.slots / 3 ? removal.from : removal.to) }}
            >
              {removal.cause === "disk" ? "lost from disk" : "✂ truncated"}: {offsets(removal)}
            </span>
          </div>
        ))}
    </div>
  );
}

export interface ReplicaLogsProps {
  readonly picture: Picture;
  readonly nodes: readonly NodeView[];
  readonly aside?: ComponentChildren;
  readonly act?: Act;
  /** Unfolds the offsets around one. */
  readonly browse?: (offset: number) => void;
}

/** The centre of every page: one partition's replicas as rows of records, aligned by offset. */
export function ReplicaLogs({ picture, nodes, aside, act, browse }: ReplicaLogsProps): JSX.Element {
  const [inspected, inspect] = useState<Inspected>();
  const scale = new Scale(picture.columns);
  const lacksController = nodes.some(({ id, state }) => id === "controller" && state !== "up");
  const { tone, label, text } = headlineOf(picture);
  return (
    <>
      <header class="headline">
        <h2>{partitionName(picture)}</h2>
        <span class={`badge verdict ${tone}`}>{label}</span>
        <p>
          {text} {lacksController && <b>Without the controller, no leader or ISR can change.</b>}
        </p>
        {aside}
      </header>
      <div class="logs" style={{ "--slots": scale.slots }}>
        <div class="tide">
          <div style={{ width: scale.edge(picture.highWatermark) }} />
        </div>
        <Axis scale={scale} browse={browse} />
        {picture.rows.map((row) => (
          <div
            key={row.broker}
            class={classes("replica", row.state, row.role)}
            role="group"
            aria-label={`Replica on broker ${row.broker}`}
          >
            <ReplicaLabel row={row} picture={picture} act={act} />
            <Track row={row} scale={scale} inspect={inspect} />
          </div>
        ))}
      </div>
      {inspected ? <Inspector {...inspected} close={() => inspect(undefined)} /> : <Legend />}
    </>
  );
}
