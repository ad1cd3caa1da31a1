import type { JSX } from "preact";
import type { GroupView } from "../../model.ts";
import { LongName } from "../controls/long-name.tsx";
import { classes } from "../format.ts";
import { Term } from "../glossary/terms.tsx";
import { useWords } from "../language.ts";
import type { Scale } from "./scale.ts";
import { EndingAt } from "./track.tsx";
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
          <h3>
            <Term id="group">{words.group}</Term> <LongName name={group.id} />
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
                <LongName name={name} />
                {readsHere && `: ${words.readsHere}`}
              </li>
            );
          })}
        </ul>
      </div>
      <div class="bookmark">
        <EndingAt offset={offset ?? 0} scale={scale}>
          <Term id="commit">{offset === undefined ? words.noCommit : words.committedAt(offset)}</Term>
        </EndingAt>
        {offset !== undefined && <i style={{ width: scale.edge(offset) }} />}
      </div>
    </div>
  );
}
