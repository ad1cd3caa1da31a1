// The causes of harm to an app's records, as data. describe-causes.ts has the sentence for each kind.
// Every `atMs` counts from the start of the drill.
import type { MessageFailure } from "@tidemark/metadata";
import type { Interruption } from "./app-history.ts";

/** An instance was killed, stopped or paused, or it exited. */
export type Incident = Pick<Interruption, "instance" | "how"> & { readonly atMs: number };

export type Miss =
  | ({ readonly kind: "committed-early"; readonly during?: "shutdown" | "rebalance" } & Incident)
  | ({ readonly kind: "committed-anyway" | "no-commit-to-resume" } & Incident)
  | { readonly kind: "output-lost"; readonly broker: number; readonly acks: number }
  | { readonly kind: "output-aborted" | "dropped-as-duplicate"; readonly broker: number }
  | { readonly kind: "write-refused"; readonly error: string; readonly atMs: number }
  | { readonly kind: "error-ignored"; readonly to: string; readonly how: MessageFailure; readonly atMs: number }
  | { readonly kind: "offset-reset"; readonly from: number; readonly atMs: number }
  | { readonly kind: "dropped-in-rebalance"; readonly atMs: number }
  | { readonly kind: "key-reused" }
  | { readonly kind: "undeclared-topic"; readonly topic: string }
  | { readonly kind: "passed-over" };

/** `destination` is the first destination that lacks an output, and `written` is how many outputs it does have. */
export type MissCause = Miss & {
  readonly destination: string;
  readonly written: number;
  readonly committedAtMs: number | null;
};

/** What left a producer unsure whether its write was stored. */
export type ResendTrigger = "drop-acks" | "leader-elected" | "request-held" | "release" | "request-failed";

export type Repeat =
  | ({ readonly kind: "not-committed" | "taken-over" | "landed-late" } & Incident)
  | { readonly kind: "resent"; readonly after: ResendTrigger; readonly atMs: number }
  | { readonly kind: "retried"; readonly to: string; readonly wasHeld: boolean; readonly atMs: number }
  | { readonly kind: "rebalanced" | "commit-refused" | "write-repeated"; readonly atMs: number }
  | { readonly kind: "unknown" };

export type HandledTwiceCause = Repeat & { readonly destination: string };

/** The record's output lies ahead of that of an earlier record. */
export interface DisorderCause {
  readonly kind: "overtook";
  readonly destination: string;
}
