import type { RecordCell } from "../../model.ts";
import { PICTURE_WORDS } from "./words.ts";

/** A value of up to this many letters is always shown whole. */
const WHOLE_LETTERS = 8;
/** A longer value loses its start, and its box has room for at least this many letters. */
const CUT_LETTERS = 6;

type Absence = keyof typeof PICTURE_WORDS.en.standIns;

/** Why a record has no text to show, if it has none. */
export const absenceOf = (value: RecordCell["value"]): Absence | undefined =>
  value === undefined ? "unread" : value === null ? "null" : value === "" ? "empty" : undefined;

/** White space that would not be seen gets a sign, or "a " would pass for "a". */
export const visible = (value: string): string => value.replace(/^\s|\s$|[^\S ]/g, "␣");

/** A text's width in letters of a monospaced font. A letter outside ASCII counts twice, since Chinese is that wide. */
const widthOf = (text: string): number => text.replace(/[^ -~]/gu, "xx").length;

export const isLong = (value: string): boolean => widthOf(visible(value)) > WHOLE_LETTERS;

/** How many letters a record's box must have room for. A marker needs none, since it falls back on a sign. */
export function lettersFor({ value, marks }: RecordCell): number {
  if (marks?.includes("marker")) return 0;
  if (!value) return PICTURE_WORDS.en.standIns[absenceOf(value)!].length + 1;
  return isLong(value) ? CUT_LETTERS : widthOf(visible(value));
}
