import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Acks } from "@tidemark/metadata";
import type { TermId } from "../../glossary.ts";
import { waitingAnswer } from "../../live/waiting-answer.ts";
import type { Picture, ProduceAnswer } from "../../model.ts";
import { Choice } from "../controls.tsx";
import { useTelling, useWords } from "../language.ts";
import type { LabView } from "./use-lab.ts";
import { LIVE_WORDS } from "./words.ts";

const SIGNS = { acked: "✓", refused: "✕", unknown: "?", waiting: "…" };

export interface ProduceFormProps {
  readonly picture: Picture;
  readonly view: LabView;
  /** Given where the lab's state carries the answer. */
  readonly answer?: ProduceAnswer;
  /** What the form begins with. */
  readonly ownAcks?: Acks;
  readonly isAcksFixed?: boolean;
}

export function ProduceForm({ picture: { topic, partition }, view, ...given }: ProduceFormProps): JSX.Element {
  const [words, tell] = [useWords(LIVE_WORDS), useTelling()];
  const [acks, setAcks] = useState<Acks>(given.ownAcks ?? "all");
  const [value, setValue] = useState("");
  const [own, setAnswer] = useState<ProduceAnswer | void>();
  const answer = given.answer ?? own;
  const latest = useRef(0);
  const send = async (): Promise<void> => {
    const [turn, request] = [++latest.current, { topic, partition, acks, value }];
    setValue("");
    if (view.lab.goBackTo) return view.attempt(() => view.lab.produce(request));
    setAnswer(waitingAnswer(acks));
    const result = await view.lab
      .produce(request)
      .catch(({ message }: Error): ProduceAnswer => ({ outcome: "refused", text: message }));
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
        aria-label={words.value}
        placeholder={words.valueHint}
        maxLength={10_000}
        value={value}
        onInput={(event) => setValue(event.currentTarget.value)}
      />
      <Choice
        label="acks"
        term="acks"
        options={["0", "1", "all"]}
        value={acks}
        disabled={given.isAcksFixed}
        onChange={setAcks}
      />
      <button class="primary">{words.produce}</button>
      <output class={answer ? answer.outcome : undefined} aria-label={words.answer}>
        {answer ? `${SIGNS[answer.outcome]} ${tell(answer)}` : ""}
      </output>
    </form>
  );
}

/** Without `configure` the switches only show how they stood. */
export function TopicSettings(props: {
  picture: Picture;
  configure?: (name: string, value: string) => void;
}): JSX.Element {
  const { picture, configure } = props;
  const setting = (name: string, term: TermId, options: string[], value: string | number | boolean): JSX.Element => (
    <Choice
      label={name}
      term={term}
      disabled={!configure}
      options={options}
      value={String(value)}
      onChange={(chosen) => configure?.(name, chosen)}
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
