import type { JSX } from "preact";
import type { GroupView } from "../../model.ts";
import { classes } from "../format.ts";
import { useWords } from "../language.ts";
import { Term } from "../terms/terms.tsx";
import type { Scale } from "./scale.ts";
import { PICTURE_WORDS } from "./words.ts";

/** A consumer group under the replicas: who is in it, and its committed offset on the same scale as the logs. */
export function GroupRow(props: { group: GroupView; partition: string; scale: Scale }): JSX.Element {
  const { group, partition, scale } = props;
  const words = useWords(PICTURE_WORDS);
  const offset = group.commits[partition];
  return (
    <div class="replica group" role="group" aria-label={`${words.group} ${group.id}`}>
      <div class="replica-label">
        <div>
          <h3 title={group.id}>
            <Term id="group">{words.group}</Term> {group.id}
          </h3>
        </div>
        <p class="hint">
          <Term id="coordinator">{words.coordinator(group.coordinator)}</Term>
        </p>
        <p class="hint">
          <Term id="group-protocol">{words.groupProtocol(group.protocol)}</Term>
        </p>
        <ul class="members">
          {group.members.length === 0 && <li class="hint">{words.noMembers}</li>}
          {group.members.map(({ name, partitions }, index) => {
            const readsHere = partitions.includes(partition);
            return (
              <li key={index} class={classes("badge", readsHere && "reader")} title={partitions.join(", ")}>
                {name}
                {readsHere && `: ${words.readsHere}`}
              </li>
            );
          })}
        </ul>
      </div>
      <div class={classes("bookmark", scale.isNearEnd(offset ?? 0) && "cramped")}>
        <i style={{ width: offset === undefined ? 0 : scale.edge(offset) }} />
        <Term id="commit">{offset === undefined ? words.noCommit : words.committedAt(offset)}</Term>
      </div>
    </div>
  );
}
