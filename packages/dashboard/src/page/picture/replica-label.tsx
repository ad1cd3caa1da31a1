import type { JSX } from "preact";
import { seconds } from "@tidemark/wording";
import type { Picture, ReplicaRow } from "../../model.ts";
import type { Act } from "../backends/backend.ts";
import { MAP_WORDS } from "../cluster/words.ts";
import { pressedOnce } from "../controls/controls.tsx";
import { capitalised } from "../format.ts";
import { Term } from "../glossary/terms.tsx";
import { useWords } from "../language.ts";
import { PICTURE_WORDS } from "./words.ts";

const SETS: Record<ReplicaRow["set"], string> = { isr: "ISR", elr: "OSR · ELR", osr: "OSR" };

function Note({ row, picture }: { row: ReplicaRow; picture: Picture }): JSX.Element {
  const words = useWords(PICTURE_WORDS);
  if (row.role === "stale-leader") return <p class="note bad">{words.stillInEpoch(row.leaderEpoch)}</p>;
  if (row.set === "elr") return <p class="note">{words.safeToElect}</p>;
  if (row.msLeftInIsr === null) return <p class="note" />;
  return (
    <p class="note warning">
      <progress max={picture.lagLimitMs} value={row.msLeftInIsr} aria-hidden="true" />
      <Term id="lag">{row.msLeftInIsr > 0 ? words.leftInIsr(seconds(row.msLeftInIsr)) : words.dueToLeave}</Term>
    </p>
  );
}

export function ReplicaLabel({ row, picture, act }: { row: ReplicaRow; picture: Picture; act?: Act }): JSX.Element {
  const { broker, role, set, state } = row;
  const words = useWords(PICTURE_WORDS);
  const action = state === "down" ? "start" : state === "paused" ? "resume" : "kill";
  const label = capitalised(useWords(MAP_WORDS).action(action));
  return (
    <div class="replica-label">
      <div>
        <h3>Broker {broker}</h3>
        {state !== "up" && <span class="state">{words.nodeStates[state]}</span>}
        {act && (
          <button class={action} aria-label={`${label} broker ${broker}`} {...pressedOnce(() => act(action, broker))}>
            {label}
          </button>
        )}
      </div>
      <div>
        <Term id={role} class={`badge ${role}`}>
          {words.roles[role]}
        </Term>
        <Term id={set} class={`badge ${set}`}>
          {SETS[set]}
        </Term>
      </div>
      <Note row={row} picture={picture} />
    </div>
  );
}
