import type { PartitionState } from "@tidemark/metadata";
import { OK, refusal, type Outcome, type TopicPartition } from "@tidemark/protocol";
import { without } from "../broker-ids.ts";
import type { Decision } from "../decision.ts";
import { changePartition } from "../partition-change.ts";
import { isReassigning } from "../reassignment-progress.ts";
import { assignmentProblem } from "./placement.ts";

/** Starts moving a partition to the replicas in `target`. A `target` of null cancels the move that is under way. */
export function reassign(
  decision: Decision,
  id: TopicPartition,
  target: readonly number[] | null,
  keepsFactor = false,
): Outcome {
  const state = decision.image.partition(id.topic, id.partition);
  if (state === undefined) return refusal("UNKNOWN_TOPIC_OR_PARTITION", "There is no such partition.");
  if (target === null) return cancel(decision, state);
  const problem = assignmentProblem(decision.image, target);
  if (problem !== undefined) return refusal("INVALID_REPLICA_ASSIGNMENT", problem);
  const factor = without(state.replicas, state.removing).length;
  if (keepsFactor && target.length !== factor) {
    return refusal(
      "INVALID_REPLICATION_FACTOR",
      `The replication factor would change from ${factor} to ${target.length}.`,
    );
  }

  const removing = without(state.replicas, target);
  const replicas = [...target, ...removing];
  // `adding` is counted from the replicas before any move under way, so that a cancel can still restore those.
  const set = { replicas, adding: without(replicas, without(state.replicas, state.adding)), removing };
  decision.report({ kind: "reassignment-started", ...id, ...set });
  changePartition(decision, state, { cause: "reassignment", set });
  return OK;
}

function cancel(decision: Decision, state: PartitionState): Outcome {
  if (!isReassigning(state)) {
    return refusal("NO_REASSIGNMENT_IN_PROGRESS", "This partition is not being reassigned.");
  }
  const isr = without(state.isr, state.adding);
  if (isr.length === 0 && !decision.topicConfig(state.topic)["unclean.leader.election.enable"]) {
    const way = "Wait for one to catch up, or allow an unclean election, which can lose records.";
    return refusal("INVALID_REPLICA_ASSIGNMENT", `No original replica is in sync. ${way}`);
  }
  const set = { replicas: without(state.replicas, state.adding), isr, adding: [], removing: [] };
  changePartition(decision, state, { cause: "reassignment", set });
  return OK;
}
