import type { Picture, RecordCell } from "../../model.ts";

export type Meaning = RecordCell["state"];

/** What a record's state means to a consumer at the moment of the picture. */
export function meaningOf({ state }: RecordCell, _picture: Picture): Meaning {
  return state;
}
