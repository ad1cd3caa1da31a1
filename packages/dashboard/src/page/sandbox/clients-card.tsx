import type { JSX } from "preact";
import { Card, pressedOnce } from "../controls/controls.tsx";
import { useWords } from "../language.ts";
import { partitionForClients } from "../live/shared-parts.tsx";
import type { SandboxView } from "./view.ts";
import { SANDBOX_WORDS } from "./words.ts";

type ClientAction = keyof typeof SANDBOX_WORDS.en.clientActions;

/** Names a new member "a" to "z", and then "m27" and on. No name is used twice, so that the timeline stays clear. */
function freeName({ story }: SandboxView["state"]): string {
  const used = JSON.stringify(story);
  for (let index = 0; ; index++) {
    const name = index < 26 ? String.fromCharCode(97 + index) : `m${index + 1}`;
    if (!used.includes(`"${name}"`)) return name;
  }
}

/** The members of a consumer group, and the transactional producers. */
export function ClientsCard({ view, hasTransactions }: { view: SandboxView; hasTransactions: boolean }): JSX.Element {
  const { backend, shown: state, attempt } = view;
  const words = useWords(SANDBOX_WORDS);
  const place = partitionForClients(state);
  const run = (action: ClientAction, name: string): Promise<void> => {
    if (action !== "produce") return backend.act(action, [name]);
    return backend.do("produce", { topic: place!.topic, partition: place!.partition, acks: "all", value: "" }, name);
  };
  const row = (label: string, name: string, clientActions: readonly ClientAction[]): JSX.Element => (
    <div key={label} class="tools" role="group" aria-label={label}>
      <b>{label}</b>
      {clientActions.map((action, index) => (
        <button key={index} {...pressedOnce(() => attempt(() => run(action, name)))}>
          {words.clientActions[action]}
        </button>
      ))}
    </div>
  );
  const adders = (
    <div class="tools">
      <button {...pressedOnce(() => attempt(() => backend.do("join", freeName(state), place?.topic)))}>
        {words.addMember}
      </button>
      {hasTransactions && state.transactions.length === 0 && (
        <button {...pressedOnce(() => attempt(() => backend.do("beginTransaction")))}>{words.addTransaction}</button>
      )}
    </div>
  );
  return (
    <Card title={words.clients} class="clients" aside={adders}>
      {state.members.map(({ name, isPaused }) =>
        row(words.member(name), name, ["commit", isPaused ? "resume" : "pause", "leave", "crash"]),
      )}
      {state.transactions.map(({ producer, isOpen }) =>
        row(words.producer(producer), producer, isOpen ? ["produce", "commit", "abort"] : ["begin"]),
      )}
    </Card>
  );
}
