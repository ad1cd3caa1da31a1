import type { JSX } from "preact";
import type { RecordCell, Removal, ReplicaRow, Span } from "../../model.ts";
import { classes, compact, number } from "../format.ts";
import { useWords } from "../language.ts";
import { rove } from "../roving.ts";
import { RecordBox, type Selection } from "./record.tsx";
import { isFold, type Scale } from "./scale.ts";
import { PICTURE_WORDS } from "./words.ts";

/** A line up to which consumers may read. */
function Watermark({ name, offset, scale }: { name: "HW" | "LSO"; offset: number; scale: Scale }): JSX.Element {
  return (
    <span
      class={classes("mark hw", name === "LSO" && "lso", scale.column(offset) < 2 && "at-start")}
      style={{ left: scale.edge(offset) }}
    >
      <span>{`${name} ${number(offset)}`}</span>
    </span>
  );
}

/** What became of a run of records, on whichever side of it has room. */
function Caption({ removal, scale }: { removal: Removal; scale: Scale }): JSX.Element {
  const words = useWords(PICTURE_WORDS);
  const isBefore = scale.column(removal.from) > scale.slots / 3;
  return (
    <span
      class={classes("caption", isBefore && "before")}
      style={{ left: scale.edge(isBefore ? removal.from : removal.to) }}
    >
      {words.removals[removal.cause]}: {words.offsets(removal)}
    </span>
  );
}

/** One replica's records and marks, and below them what it has deleted. */
export function Track({ row, scale, ...selection }: { row: ReplicaRow; scale: Scale } & Selection): JSX.Element {
  const words = useWords(PICTURE_WORDS);
  const boxes = (records: readonly RecordCell[]): JSX.Element[] =>
    records.map((record, index) => (
      <RecordBox
        key={`${record.epoch}/${record.offset}`}
        broker={row.broker}
        record={record}
        column={scale.column(record.offset)}
        isTabStop={index === records.length - 1}
        {...selection}
      />
    ));
  const folds = ({ from, to }: Span): (JSX.Element | null)[] =>
    scale.columns.map((column, index) => {
      const held = Math.min(column.to, to) - Math.max(column.from, from);
      return isFold(column) && held > 0 ? (
        <span key={index} class="fold" style={{ gridColumn: index + 1 }} title={number(held)}>
          {compact(held)}
          <small>{words.more}</small>
        </span>
      ) : null;
    });
  // The arrow keys select, and Tab does not, so a record stays selected on the way to a button.
  return (
    <div class="track" onKeyDown={(event) => rove(event)?.click()}>
      <div class="lane log">
        {folds({ from: row.logStartOffset, to: row.leo })}
        {boxes(row.records)}
        {row.highWatermark !== null && <Watermark name="HW" offset={row.highWatermark} scale={scale} />}
        {row.lastStableOffset !== undefined && <Watermark name="LSO" offset={row.lastStableOffset} scale={scale} />}
        <span class="mark leo" style={{ left: scale.edge(row.leo) }}>
          <span>LEO {number(row.leo)}</span>
          {row.holdsBackHighWatermark && (
            <em class={classes(scale.isNearEnd(row.leo) && "cramped")}>{words.holdsBack}</em>
          )}
        </span>
      </div>
      {row.removals
        .filter(({ records }) => records.length > 0)
        .map((removal, index) => (
          <div key={index} class="lane removed">
            {folds(removal)}
            {boxes(removal.records)}
            <Caption removal={removal} scale={scale} />
          </div>
        ))}
    </div>
  );
}
