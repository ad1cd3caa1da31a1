// What passes between the page and a sandbox.
import type { Drill } from "@tidemark/drills";
import type { Acks } from "@tidemark/metadata";
import type { LastWrite, LiveState, Message, MomentView } from "../model.ts";
import type { DrillRequest, StoryEnding } from "../story/model.ts";

/** The milliseconds of virtual time that pass in each real one. Slow motion also rests at each message. */
export const SPEEDS = { slow: 0.25, "1×": 1, "10×": 10, "100×": 100 } as const;
export type Speed = keyof typeof SPEEDS;

/** Time stops only on a whole microsecond, so it may stand up to this long after the message that it stopped for. */
export const INSTANT_MS = 0.002;

export interface SandboxSource extends DrillRequest {
  /** A challenge's settings, which apply whatever `text` says. Their `expect` is the learner's goal. */
  readonly challenge?: Omit<Drill, "steps">;
}

/** The steps that a challenge allows. `wipe-disk` is not among them, since it would make losing a record too easy. */
export const CHALLENGE_STEPS = [
  "at produce traffic join commit leave crash kill stop start pause resume cut isolate delay",
  "drop-acks slow-disk fill-disk power-off hold release fail heal",
].flatMap((line) => line.split(" "));

export interface SandboxEnding extends StoryEnding {
  /** True if the drill ran as written, and met its `expect`. */
  readonly passed: boolean;
  /** The problems that kept the drill from running as written. */
  readonly accidents: readonly string[];
  readonly isSearching: boolean;
}

export interface SandboxState extends LiveState {
  /** Milliseconds since the first step could begin. */
  readonly atMs: number;
  /** The time at which `atMs` was 0, on the clock that frames and the timeline use. */
  readonly startedAt: number;
  /** What has been done so far, as a drill. */
  readonly story: Drill;
  readonly settings: readonly string[];
  /** The acks of the drill's first producer. */
  readonly acks: Acks;
  /** How many steps lie ahead after a jump back. They happen again, unless the user does something else first. */
  readonly stepsAhead: number;
  /** The latest messages that have arrived or been dropped, oldest first. */
  readonly messages: readonly Message[];
  readonly members: readonly { readonly name: string; readonly isPaused: boolean }[];
  readonly transactions: readonly { readonly producer: string; readonly isOpen: boolean }[];
  readonly answer: LastWrite | undefined;
  /** Set once everything has been healed and counted. */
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
