import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Acks } from "@tidemark/metadata";
import type { TermId } from "../../glossary.ts";
import type { Picture, ProduceAnswer, ProduceRequest } from "../../model.ts";
import { Choice } from "../controls.tsx";
import { post, type Attempt } from "../server.ts";

const SIGNS = { acked: "✓", refused: "✕", unknown: "?", waiting: "…" };

export function ProduceForm({ picture: { topic, partition } }: { picture: Picture }): JSX.Element {
  const [acks, setAcks] = useState<Acks>("all");
  const [value, setValue] = useState("");
  const [answer, setAnswer] = useState<{ outcome: keyof typeof SIGNS; text: string }>();
  const latest = useRef(0);
  const send = async (): Promise<void> => {
    const turn = ++latest.current;
    setAnswer({ outcome: "waiting", text: `Waiting for an answer with acks=${acks}` });
    setValue("");
    const result = await post<ProduceAnswer>("live/produce", {
      topic,
      partition,
      acks,
      value,
    } satisfies ProduceRequest).catch((error: Error): ProduceAnswer => ({ outcome: "refused", text: error.message }));
    if (turn === latest.current) setAnswer(result);
  };
  return (
    <form
      class="tools produce"
      onSubmit={(event) => {
        event.preventDefault();
        void send();
      }}
    >
      <input
        aria-label="Record value"
        placeholder="Value (optional)"
        maxLength={10_000}
        value={value}
        onInput={(event) => setValue(event.currentTarget.value)}
      />
      <Choice label="acks" term="acks" options={["0", "1", "all"]} value={acks} onChange={setAcks} />
      <button class="primary">Produce</button>
      <output class={answer?.outcome} aria-label="The producer's answer">
        {answer && `${SIGNS[answer.outcome]} ${answer.text}`}
      </output>
    </form>
  );
}

/** Without `attempt` the switches only show how they stood. */
export function TopicSettings({ picture, attempt }: { picture: Picture; attempt?: Attempt }): JSX.Element {
  const setting = (name: string, term: TermId, options: string[], value: string | number | boolean): JSX.Element => (
    <Choice
      label={name}
      term={term}
      disabled={!attempt}
      options={options}
      value={String(value)}
      onChange={(chosen) => attempt?.("live/config", { topic: picture.topic, name, value: chosen })}
    />
  );
  const sizes = new Set([...picture.rows.slice(0, 5).map((_, index) => index + 1), picture.minIsr]);
  return (
    <div class="tools settings">
      {setting("min.insync.replicas", "min-isr", [...sizes].map(String), picture.minIsr)}
      {setting("unclean.leader.election.enable", "unclean", ["false", "true"], picture.unclean)}
      {setting(
        "replica.truncation.policy",
        "truncation-policy",
        ["leader-epoch", "leader-leo", "high-watermark"],
        picture.truncationPolicy,
      )}
    </div>
  );
}
