import type { JSX } from "preact";
import { classes, number } from "../format.ts";
import type { RecordCell } from "../index.ts";

const EPOCH_COLOURS = 6;

const MEANINGS: Record<RecordCell["state"], string> = {
  committed: "the high watermark has passed it, which lets consumers read it",
  uncommitted: "the high watermark has not passed it, so no consumer can read it",
  diverged: "the leader's log does not have it",
  truncated: "this replica has deleted it",
};

export interface Inspected {
  readonly broker: number;
  readonly record: RecordCell;
}

export const recordClass = ({ epoch, state }: Pick<RecordCell, "epoch" | "state">): string =>
  `record ${state} epoch-${epoch % EPOCH_COLOURS}`;

const valueOf = ({ value }: RecordCell): string => (value === undefined ? "?" : (value ?? "null"));

/** Neighbouring values tend to begin alike, as "order-1041" and "order-1042" do. */
const endOf = (value: string, length: number): string =>
  Array.from(value.replace(/[\s"}\]…]+$/, ""))
    .slice(-length)
    .join("");

export function RecordBox(
  props: Inspected & { column: number; room: number; isTabStop: boolean; inspect(one: Inspected): void },
): JSX.Element {
  const { broker, record } = props;
  const value = valueOf(record);
  const inspect = (): void => props.inspect({ broker, record });
  return (
    <button
      class={classes(recordClass(record), value.length > props.room * 0.75 && "long")}
      style={{ gridColumn: props.column + 1 }}
      tabIndex={props.isTabStop ? 0 : -1}
      title={value}
      aria-label={`Offset ${record.offset}, epoch ${record.epoch}, ${record.state}: ${value}`}
      onFocus={inspect}
      onClick={inspect}
    >
      <b>{value.length > props.room ? `…${endOf(value, props.room - 1)}` : value}</b>
      <small>e{record.epoch}</small>
    </button>
  );
}

export function Inspector({ broker, record, close }: Inspected & { close: () => void }): JSX.Element {
  return (
    <p class="inspector" role="status">
      <code>{record.value === undefined ? "(gone before it could be read)" : valueOf(record)}</code>
      <span>
        {typeof record.key === "string" && (
          <>
            key <code>{record.key}</code> ·{" "}
          </>
        )}
        offset {number(record.offset)} on broker {broker} · leader epoch {record.epoch} · <b>{record.state}</b>:{" "}
        {MEANINGS[record.state]}
      </span>
      <button class="quiet" aria-label="Back to the legend" onClick={close}>
        ×
      </button>
    </p>
  );
}

export function Legend(): JSX.Element {
  return (
    <ul class="legend" aria-label="Legend">
      {(Object.keys(MEANINGS) as RecordCell["state"][]).map((state) => (
        <li key={state} title={MEANINGS[state]}>
          <i class={recordClass({ epoch: 0, state })} />
          {state}
        </li>
      ))}
      <li>
        <i class={recordClass({ epoch: 0, state: "committed" })} />
        <i class={recordClass({ epoch: 1, state: "committed" })} />
        leader epochs
      </li>
      <li>
        <b class="tide-text">HW</b> high watermark
      </li>
      <li>
        <b>LEO</b> log end offset
      </li>
      <li>
        <b>ISR</b> / <b>OSR</b> in / out of sync
      </li>
    </ul>
  );
}
