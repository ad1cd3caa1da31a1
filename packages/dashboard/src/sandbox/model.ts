// What passes between the page and a sandbox.
import type { Drill } from "@tidemark/drills";
import type { Acks } from "@tidemark/metadata";
import type { LastWrite, LiveState, Message, MomentView } from "../model.ts";
import type { DrillRequest, StoryEnding } from "../story/model.ts";

/** How many milliseconds of virtual time pass in one of the clock's. Slow motion also stops at each message. */
export const SPEEDS = { slow: 0.25, "1×": 1, "10×": 10, "100×": 100 } as const;
export type Speed = keyof typeof SPEEDS;

/** Time stops on a whole microsecond, and so up to this long after the message that it stops for. */
export const INSTANT_MS = 0.002;

export interface SandboxSource extends DrillRequest {
  /** In a challenge the settings are these whatever `text` says, and their `expect` is the goal. */
  readonly challenge?: Omit<Drill, "steps">;
}

/** The steps that a challenge allows. A wiped disk would solve every one. */
export const CHALLENGE_STEPS = [
  "at produce traffic join commit leave crash kill stop start pause resume cut isolate delay",
  "drop-acks slow-disk fill-disk power-off hold release fail heal",
].flatMap((line) => line.split(" "));

export interface SandboxEnding extends StoryEnding {
  /** The drill ran as written, and met its `expect`. */
  readonly passed: boolean;
  /** What kept it from running as written. */
  readonly accidents: readonly string[];
  readonly isSearching: boolean;
}

export interface SandboxState extends LiveState {
  /** Milliseconds since the first step could begin. */
  readonly atMs: number;
  /** The same moment in the time of frames and of the timeline. */
  readonly startedAt: number;
  /** What has been done so far, as a drill. */
  readonly story: Drill;
  readonly settings: readonly string[];
  /** Of the drill's first producer. */
  readonly acks: Acks;
  /** Steps that lie ahead, after a jump back. They happen again, unless something else is done first. */
  readonly stepsAhead: number;
  /** The latest that have arrived or been dropped, oldest first. */
  readonly messages: readonly Message[];
  readonly members: readonly { readonly name: string; readonly isPaused: boolean }[];
  readonly transactions: readonly { readonly producer: string; readonly isOpen: boolean }[];
  readonly answer: LastWrite | undefined;
  /** There once everything has been healed and counted. */
  readonly ending: SandboxEnding | undefined;
}

export type SandboxPast = MomentView & Pick<SandboxState, "atMs" | "members" | "transactions">;

export interface Playback {
  readonly isPlaying: boolean;
  readonly speed: Speed;
  readonly showsRoutine: boolean;
  /** Why time did not go as far as it was asked to. */
  readonly stop?: "no-message" | "time-limit";
}

export type ShownSandbox = SandboxState & { readonly playback: Playback };
