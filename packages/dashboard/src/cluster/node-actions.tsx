import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Card, Choice } from "../controls.tsx";
import { capitalised, nodeName } from "../format.ts";
import type { Frame, LinkEnd, LiveSetup, NodeView } from "../index.ts";
import { ClusterMap } from "./cluster-map.tsx";

export type Act = (action: string, ...args: LinkEnd[]) => void;

type Action = LiveSetup["actions"][number];

/** Each of these takes the place of its opposite while the node is in that state. */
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

function isInForce(name: string, { id }: NodeView, { faults, nodes }: Frame): boolean {
  const brokers: Record<string, readonly LinkEnd[]> = {
    "drop-acks": faults.droppedAcks,
    "slow-disk": faults.slowDisks.map(({ broker }) => broker),
    "fill-disk": faults.fullDisks,
  };
  if (name !== "isolate") return brokers[name]?.includes(id) ?? false;
  return nodes.every(
    (other) => other.id === id || faults.cuts.some((cut) => cut.includes(id) && cut.includes(other.id)),
  );
}

export function ClusterPanel(props: { frame: Frame; actions: readonly Action[]; act: Act }): JSX.Element {
  const { frame, actions, act } = props;
  const [linkAction, setLinkAction] = useState<"cut" | "delay">("cut");
  const [ms, setMs] = useState(1000);
  const run = ({ name, takes }: Action, ...ends: LinkEnd[]): void =>
    act(name, ...ends, ...(takes.includes("ms") ? [ms] : []));
  const named = (name: string): Action => actions.find((action) => action.name === name)!;
  const hasFaults = Object.values(frame.faults).some((list: readonly unknown[]) => list.length > 0);
  const tools = (
    <div class="tools">
      <Choice label="A click on a link" options={["cut", "delay"]} value={linkAction} onChange={setLinkAction} />
      <label>
        Delays and slow disks
        <select value={ms} onChange={(event) => setMs(Number(event.currentTarget.value))}>
          {[100, 1000, 5000].map((option) => (
            <option key={option} value={option}>
              {option} ms
            </option>
          ))}
        </select>
      </label>
      <button class={hasFaults ? "primary" : ""} title={named("heal").about} onClick={() => act("heal")}>
        Heal links and disks
      </button>
    </div>
  );
  return (
    <Card title="Break it" class={frame.nodes.length > 5 ? "cluster wide" : "cluster"} aside={tools}>
      <ClusterMap
        frame={frame}
        picture={frame.pictures[0]}
        tool={{ verb: capitalised(linkAction), use: (link) => run(named(linkAction), ...link) }}
      />
      <div class="node-actions">
        {frame.nodes.map((node) => (
          <div key={node.id} role="group" aria-label={`Actions on ${nodeName(node.id)}`}>
            <b>{node.id === "controller" ? "Controller" : `Broker ${node.id}`}</b>
            {actionsFor(node, actions).map((action, index) => (
              <button
                key={index}
                class={isInForce(action.name, node, frame) ? "in-force" : action.name}
                title={action.about}
                disabled={node.state === "down" && ["stop", "pause"].includes(action.name)}
                onClick={() => run(action, node.id)}
              >
                {action.name}
              </button>
            ))}
          </div>
        ))}
      </div>
    </Card>
  );
}
