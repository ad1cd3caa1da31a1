import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { LinkEnd } from "@tidemark/runtime";
import { nodeInSentence } from "@tidemark/wording";
import type { Catalogue, Frame, NodeView } from "../../model.ts";
import type { Act } from "../backends/backend.ts";
import { roveInGrid, useRoving } from "../browser/roving-focus.ts";
import { Card, Choice, pressedOnce } from "../controls/controls.tsx";
import { LongName } from "../controls/long-name.tsx";
import { capitalised, classes } from "../format.ts";
import { useWords } from "../language.ts";
import { ClusterMap } from "./cluster-map.tsx";
import type { MessageSelection } from "./map-messages.tsx";
import { byRack } from "./racks.ts";
import { RequestActions } from "./request-actions.tsx";
import { MAP_WORDS } from "./words.ts";

type Action = Catalogue["actions"][number];

/** The button of each of these actions replaces its opposite's while the node is in the given state. */
const UNDOES: Record<string, [state: NodeView["state"], opposite: string]> = {
  start: ["down", "kill"],
  resume: ["paused", "pause"],
};

function actionsFor({ id, state }: NodeView, actions: readonly Action[]): Action[] {
  const undoing = (name: string): Action | undefined =>
    actions.find((action) => UNDOES[action.name]?.[0] === state && UNDOES[action.name]?.[1] === name);
  return actions
    .filter(
      ({ name, takes }) => !UNDOES[name] && (takes[0] === "node" || (takes[0] === "broker" && id !== "controller")),
    )
    .map((action) => undoing(action.name) ?? action);
}

function isInForce(name: string, members: readonly NodeView[], { faults, nodes }: Frame): boolean {
  const brokers: Record<string, readonly LinkEnd[]> = {
    "drop-acks": faults.droppedAcks,
    "slow-disk": faults.slowDisks.map(({ broker }) => broker),
    "fill-disk": faults.fullDisks,
  };
  if (name !== "isolate") return members.every(({ id }) => brokers[name]?.includes(id));
  const outside = nodes.filter((other) => !members.includes(other));
  return members.every(({ id }) =>
    outside.every((other) => faults.cuts.some((cut) => cut.includes(id) && cut.includes(other.id))),
  );
}

export function ClusterPanel(props: {
  frame: Frame;
  catalogue: Catalogue;
  /** Without `act`, the panel's buttons are disabled. */
  act: Act | undefined;
  /** Set if the map shows messages. `children` then stand beside the map. */
  selection?: MessageSelection;
  children?: ComponentChildren;
}): JSX.Element {
  const { frame, catalogue, act, selection } = props;
  const { actions } = catalogue;
  const words = useWords(MAP_WORDS);
  const [linkAction, setLinkAction] = useState<"cut" | "delay">("cut");
  const [ms, setMs] = useState(1000);
  const run = ({ name, takes }: Action, ...ends: (number | string)[]): void =>
    act?.(name, ...ends, ...(takes.includes("ms") ? [ms] : []));
  const named = (name: string): Action => actions.find((action) => action.name === name)!;
  const hasFaults = Object.values(frame.faults).some((list: readonly unknown[]) => list.length > 0);
  const tools = (
    <div class="tools">
      <Choice
        label={words.linkClick}
        options={["cut", "delay"]}
        labelOf={words.action}
        value={linkAction}
        onChange={setLinkAction}
      />
      <label>
        {words.slowness}
        <select value={ms} onChange={(event) => setMs(Number(event.currentTarget.value))}>
          {[100, 1000, 5000].map((option) => (
            <option key={option} value={option}>
              {option} ms
            </option>
          ))}
        </select>
      </label>
      <button
        class={hasFaults ? "primary" : ""}
        title={words.about("heal", named("heal").about)}
        disabled={!act}
        onClick={() => act?.("heal")}
      >
        {words.heal}
      </button>
    </div>
  );
  /** The buttons of one node, or of a whole rack. A rack counts as up while any of its brokers is. */
  const row = (target: number | string, members: readonly NodeView[]): JSX.Element => {
    const liveliest = ["up", "paused", "down"].flatMap((state) => members.filter((one) => one.state === state))[0]!;
    const name = nodeInSentence(target);
    const kind = liveliest.rack === undefined ? "" : target === liveliest.rack ? "of-rack" : "in-rack";
    return (
      <div key={target} class={kind} role="group" aria-label={words.actionsOn(target)}>
        <b>
          {kind === "of-rack" ? (
            <LongName name={liveliest.rack!} />
          ) : target === "controller" ? (
            "Controller"
          ) : (
            capitalised(name)
          )}
        </b>
        {actionsFor(liveliest, actions).map((action, index) => (
          <button
            key={index}
            class={isInForce(action.name, members, frame) ? "in-force" : action.name}
            title={words.about(action.name, action.about)}
            disabled={!act || (liveliest.state === "down" && ["stop", "pause"].includes(action.name))}
            {...pressedOnce(() => run(action, target))}
          >
            {words.action(action.name)}
          </button>
        ))}
      </div>
    );
  };
  return (
    <Card
      title={words.breakIt}
      class={classes("cluster", frame.nodes.length > 6 && "many", selection && "with-messages")}
      aside={tools}
    >
      <ClusterMap
        frame={frame}
        picture={frame.pictures[0]}
        tool={act && { verb: capitalised(words.action(linkAction)), use: (link) => run(named(linkAction), ...link) }}
        selection={selection}
      />
      {props.children}
      <div class="node-actions" {...useRoving<HTMLDivElement>(roveInGrid)}>
        {byRack(frame.nodes).flatMap(({ rack, members }) => [
          rack !== undefined && row(rack, members),
          ...members.map((node) => row(node.id, [node])),
        ])}
      </div>
      <RequestActions faults={frame.faults.requests} catalogue={catalogue} act={act} />
    </Card>
  );
}
