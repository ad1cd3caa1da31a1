import type { JSX } from "preact";
import { seconds } from "../format.ts";
import type { Picture, ReplicaRow } from "../index.ts";
import type { Act } from "../cluster/node-actions.tsx";

const SETS: Record<ReplicaRow["set"], [label: string, meaning: string]> = {
  isr: ["ISR", "In-sync replica: acks=all waits for it, and it may be elected"],
  elr: ["OSR · eligible", "Eligible leader replica: outside the ISR, yet it holds every committed record"],
  osr: ["OSR", "Out-of-sync replica: only an unclean election can choose it"],
};

function Note({ row, picture }: { row: ReplicaRow; picture: Picture }): JSX.Element {
  if (row.role === "stale-leader") return <p class="note bad">still in epoch {row.leaderEpoch}</p>;
  if (row.set === "elr") return <p class="note">ELR: safe to elect</p>;
  if (row.msLeftInIsr === null) return <p class="note" />;
  return (
    <p class="note warning">
      <progress max={picture.lagLimitMs} value={row.msLeftInIsr} aria-label="Time left in the ISR" />
      {row.msLeftInIsr > 0 ? `${seconds(row.msLeftInIsr)} left in ISR` : "due to leave the ISR"}
    </p>
  );
}

export function ReplicaLabel({ row, picture, act }: { row: ReplicaRow; picture: Picture; act?: Act }): JSX.Element {
  const { broker, role, set, state } = row;
  const [action, label] =
    state === "down" ? ["start", "Start"] : state === "paused" ? ["resume", "Resume"] : ["kill", "Kill"];
  return (
    <div class="replica-label">
      <div>
        <h3>Broker {broker}</h3>
        {state !== "up" && <span class="state">{state === "silent" ? "no answer" : state}</span>}
        {act && (
          <button class={action} aria-label={`${label} broker ${broker}`} onClick={() => act(action, broker)}>
            {label}
          </button>
        )}
      </div>
      <div>
        <span class={`badge ${role}`}>
          {{ leader: "★ Leader", "stale-leader": "☆ Stale leader", follower: "Follower" }[role]}
        </span>
        <span class={`badge ${set}`} title={SETS[set][1]}>
          {SETS[set][0]}
        </span>
      </div>
      <Note row={row} picture={picture} />
    </div>
  );
}
