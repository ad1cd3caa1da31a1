import type { CommittedOffsets } from "../groups/committed-offsets.ts";
import type { Tokens } from "../load/tokens.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import type { Commands } from "./commands.ts";

/** The parts of a running drill that all its apps share. */
export interface AppContext {
  readonly watch: DrillWatch;
  readonly tokens: Tokens;
  readonly commits: CommittedOffsets;
  readonly commands: Commands;
  /** Returns which of its topic's `value` templates the record with this token was made from. */
  kindOf(token: string): number;
}
