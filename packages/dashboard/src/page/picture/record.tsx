import type { JSX } from "preact";
import type { Picture, RecordCell, RecordMark, ReplicaRow } from "../../model.ts";
import { meaningOf } from "../../picture/meaning.ts";
import { classes } from "../format.ts";
import { Term } from "../glossary/terms.tsx";
import { useWords } from "../language.ts";
import { absenceOf, isLong, visible } from "./box-text.ts";
import { PICTURE_WORDS } from "./words.ts";

const EPOCH_COLOURS = 6;
const STATES = ["committed", "uncommitted", "diverged", "truncated"] as const;
const SIGNS: Record<RecordMark, string> = {
  duplicated: "+1",
  reordered: "⇄",
  "read-twice": "2×",
  skipped: "∅",
  missed: "∅",
  "handled-twice": "2×",
  marker: "⚑",
  open: "…",
  aborted: "✗",
  "aborted-read": "1×",
};
/** These signs stand in for a marker's word when its box is too narrow. */
const MARKER_SIGNS: Record<string, string> = { COMMIT: "✓", ABORT: "✗" };

export interface Inspected {
  readonly broker: number;
  readonly record: RecordCell;
}

const recordClass = ({ epoch, state }: Pick<RecordCell, "epoch" | "state">): string =>
  `record ${state} epoch-${epoch % EPOCH_COLOURS}`;

/** A key or a value in full, or words for why there is none. */
function useInFull(): (value: RecordCell["value"]) => string {
  const { absences } = useWords(PICTURE_WORDS);
  return (value) => value || absences[absenceOf(value)!];
}

export const cellsOf = ({ records, removals }: ReplicaRow): RecordCell[] => [
  ...records,
  ...removals.flatMap((removal) => removal.records),
];

export interface Selection {
  readonly inspected: Inspected | undefined;
  readonly inspect: (one: Inspected) => void;
}

const isSame = (a: RecordCell, b: RecordCell): boolean => a.offset === b.offset && a.epoch === b.epoch;

export function RecordBox(props: Inspected & Selection & { column: number; isTabStop: boolean }): JSX.Element {
  const { broker, record, inspected, inspect } = props;
  const words = useWords(PICTURE_WORDS);
  const value = useInFull()(record.value);
  const absence = absenceOf(record.value);
  const marks = record.marks ?? [];
  const fates = [words.states[record.state], ...marks.map((mark) => words.marks[mark])];
  const markerSign = marks.includes("marker") ? MARKER_SIGNS[value] : undefined;
  return (
    <button
      class={classes(recordClass(record), !absence && (isLong(value) || markerSign) && "long")}
      style={{ gridColumn: props.column + 1 }}
      tabIndex={props.isTabStop ? 0 : -1}
      title={value}
      aria-label={`Offset ${record.offset}, epoch ${record.epoch}, ${fates.join(", ")}: ${value}`}
      aria-current={inspected?.broker === broker && isSame(inspected.record, record)}
      onClick={() => inspect({ broker, record })}
    >
      {absence ? (
        <b class="absent">{words.standIns[absence]}</b>
      ) : (
        <b data-sign={markerSign}>
          <bdi>{visible(value)}</bdi>
        </b>
      )}
      <small>
        e{record.epoch}
        {record.state === "diverged" && <i class="sign bad">≠</i>}
        {marks.map((mark) => (
          <i key={mark} class="sign">
            {SIGNS[mark]}
          </i>
        ))}
      </small>
    </button>
  );
}

/** Describes the selected record. It looks the record up in each new picture, to say what has become of it. */
export function Inspector(props: Inspected & { picture: Picture; close: () => void }): JSX.Element {
  const { broker, record, picture } = props;
  const words = useWords(PICTURE_WORDS);
  const inFull = useInFull();
  const text = (value: RecordCell["value"]): JSX.Element => <code class={value ? "" : "absent"}>{inFull(value)}</code>;
  const now = picture.rows
    .filter((row) => row.broker === broker)
    .flatMap(cellsOf)
    .find((cell) => isSame(cell, record));
  return (
    <p class="inspector" role="status">
      {text(record.value)}
      <span>
        {typeof record.key === "string" && <>key {text(record.key)} · </>}
        {words.place(record.offset, broker)} · leader epoch {record.epoch} ·{" "}
        {now ? (
          <>
            <b>{words.states[now.state]}</b>: {words.meanings[meaningOf(now, picture)]}
            {now.marks?.map((mark) => ` · ${words.marks[mark]}`)}
          </>
        ) : (
          words.outOfSight
        )}
      </span>
      <button class="quiet" aria-label={words.backToLegend} onClick={props.close}>
        ×
      </button>
    </p>
  );
}

/** With `isBrief`, the legend leaves out the states that no record in the picture has. */
export function Legend({ picture, isBrief }: { picture: Picture; isBrief?: boolean }): JSX.Element {
  const words = useWords(PICTURE_WORDS);
  const cells = picture.rows.flatMap(cellsOf);
  return (
    <ul class="legend" aria-label={words.legend}>
      {STATES.filter((state) => !isBrief || cells.some((cell) => cell.state === state)).map((state) => (
        <li key={state}>
          <i class={recordClass({ epoch: 0, state })} />
          <Term id={state}>{words.states[state]}</Term>
        </li>
      ))}
      {[...new Set(cells.flatMap(({ marks = [] }) => marks))].map((mark) => (
        <li key={mark}>
          <i class="sign">{SIGNS[mark]}</i>
          <Term id={mark}>{words.marks[mark]}</Term>
        </li>
      ))}
      <li>
        <i class={recordClass({ epoch: 0, state: "committed" })} />
        <i class={recordClass({ epoch: 1, state: "committed" })} />
        <Term id="epoch">{words.epochs}</Term>
      </li>
      <li>
        <b class="tide-text">HW</b> <Term id="hw">{words.highWatermark}</Term>
      </li>
      {picture.rows.some((row) => "lastStableOffset" in row) && (
        <li>
          <b>LSO</b> <Term id="lso">{words.lastStable}</Term>
        </li>
      )}
      <li>
        <b>LEO</b> <Term id="leo">{words.logEnd}</Term>
      </li>
    </ul>
  );
}
