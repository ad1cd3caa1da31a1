import type { ComponentChildren, JSX } from "preact";
import type { OffsetRange, RecordCell, ReplicaRow } from "../../model.ts";
import { rove } from "../browser/roving-focus.ts";
import { compact, formatNumber } from "../format.ts";
import { useWords } from "../language.ts";
import { RecordBox, type Selection } from "./record.tsx";
import { isFold, type Scale } from "./scale.ts";
import { PICTURE_WORDS } from "./words.ts";

/** A vertical line at an offset. Its label is drawn apart, below the records, where labels cannot cover each other. */
function Mark({ kind, offset, scale }: { kind: string; offset: number; scale: Scale }): JSX.Element {
  return <i class={`mark ${kind}`} style={{ left: scale.edge(offset) }} />;
}

/** A label whose right edge lies at an offset, or further right if the label does not fit before it. */
export function EndingAt(props: { offset: number; scale: Scale; children: ComponentChildren }): JSX.Element {
  return (
    <div class="ending-at" style={{ minWidth: props.scale.edge(props.offset) }}>
      {props.children}
    </div>
  );
}

/** One replica's records and marks, and below them what it has deleted. */
export function Track({
  row,
  scale,
  isCompacted,
  ...selection
}: { row: ReplicaRow; scale: Scale; isCompacted: boolean } & Selection): JSX.Element {
  const { highWatermark, lastStableOffset, leo } = row;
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
  const folds = ({ from, to }: OffsetRange): (JSX.Element | null)[] =>
    scale.columns.map((column, index) => {
      const held = Math.min(column.to, to) - Math.max(column.from, from);
      return isFold(column) && held > 0 ? (
        <span key={index} class="fold" style={{ gridColumn: index + 1 }} title={formatNumber(held)}>
          {isCompacted && "≤"}
          {compact(held)}
          <small>{words.more}</small>
        </span>
      ) : null;
    });
  // The arrow keys select, and Tab does not, so a record stays selected on the way to a button.
  return (
    <div class="track" onKeyDown={(event) => rove(event)?.click()}>
      <div class="log">
        <Mark kind="leo" offset={leo} scale={scale} />
        {highWatermark !== null && <Mark kind="hw" offset={highWatermark} scale={scale} />}
        {lastStableOffset !== undefined && <Mark kind="lso" offset={lastStableOffset} scale={scale} />}
        <div class="lane">
          {folds({ from: row.logStartOffset, to: leo })}
          {boxes(row.records)}
          {row.holdsBackHighWatermark && <em style={{ left: scale.pastBoxes(leo) }}>{words.holdsBack}</em>}
        </div>
        <div class="mark-labels">
          <div style={{ minWidth: scale.edge(leo) }}>
            {highWatermark !== null && (
              <EndingAt offset={highWatermark} scale={scale}>
                <span class="hw">HW {formatNumber(highWatermark)}</span>
              </EndingAt>
            )}
          </div>
          <span>LEO {formatNumber(leo)}</span>
        </div>
        {lastStableOffset !== undefined && (
          <div class="mark-labels">
            <EndingAt offset={lastStableOffset} scale={scale}>
              <span class="lso">LSO {formatNumber(lastStableOffset)}</span>
            </EndingAt>
          </div>
        )}
      </div>
      {row.removals
        .filter(({ records }) => records.length > 0)
        .map((removal, index) => (
          <div key={index} class="removed">
            <div class="lane">
              {folds(removal)}
              {boxes(removal.records)}
            </div>
            <EndingAt offset={removal.to} scale={scale}>
              <span class="caption">
                {words.removals[removal.cause]}: {words.offsets(removal)}
              </span>
            </EndingAt>
          </div>
        ))}
    </div>
  );
}
