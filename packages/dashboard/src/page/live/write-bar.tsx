import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Acks } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { waitingAnswer } from "../../ledger/produce-answer.ts";
import type { LastWrite, Picture, ProduceAnswer } from "../../model.ts";
import type { BackendView } from "../backends/use-backend.ts";
import { useKeys } from "../browser/keys.ts";
import { Choice, pressedOnce } from "../controls/controls.tsx";
import type { TermId } from "../glossary/glossary.ts";
import { useTranslation, useWords } from "../language.ts";
import { LIVE_WORDS } from "./words.ts";

const SIGNS = { acked: "✓", refused: "✕", unknown: "?", waiting: "…" };

export interface ProduceFormProps {
  readonly picture: Picture;
  readonly view: BackendView;
  /** The sandbox passes the producer's answer here, since it comes with the state and not from `produce`. */
  readonly answer?: LastWrite;
  /** The acks that is chosen at first. */
  readonly ownAcks?: Acks;
  readonly isAcksFixed?: boolean;
}

export function ProduceForm({ picture: { topic, partition }, view, ...given }: ProduceFormProps): JSX.Element {
  const [words, tell] = [useWords(LIVE_WORDS), useTranslation()];
  const [acks, setAcks] = useState<Acks>(given.ownAcks ?? "all");
  const [value, setValue] = useState("");
  const [own, setAnswer] = useState<LastWrite>();
  const name = partitionName({ topic, partition });
  const last = own ?? given.answer;
  const answer = last?.partition === name && view.time === undefined ? last : undefined;
  const latest = useRef(0);
  const send = (): void => {
    if (!view.canAct) return;
    const [turn, request] = [++latest.current, { topic, partition, acks, value }];
    const show = (result: ProduceAnswer | void): void => {
      if (turn === latest.current) setAnswer(result ? { ...result, partition: name } : undefined);
    };
    setValue("");
    view.attempt(async () => {
      show(waitingAnswer(acks));
      try {
        show(await view.backend.produce(request));
      } catch (error) {
        // The request itself failed. That says nothing of the record, so it must not pass for the producer's answer.
        show();
        throw error;
      }
    });
  };
  // The key P produces from anywhere. After isolating a leader, there is no time to reach the button with Tab.
  const sendOnce = ({ repeat }: KeyboardEvent): void => (repeat ? undefined : send());
  useKeys({ p: sendOnce, P: sendOnce });
  return (
    <div class="tools produce">
      <input
        aria-label={words.value}
        placeholder={words.valueHint}
        enterKeyHint="send"
        maxLength={10_000}
        value={value}
        onInput={(event) => setValue(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !event.isComposing && sendOnce(event)}
      />
      <Choice
        label="acks"
        term="acks"
        options={["0", "1", "all"]}
        value={acks}
        disabled={given.isAcksFixed}
        onChange={setAcks}
      />
      <button class="primary" disabled={!view.canAct} aria-keyshortcuts="P" {...pressedOnce(send)}>
        {words.produce} <kbd aria-hidden="true">P</kbd>
      </button>
      <output class={answer?.outcome} aria-label={words.answer}>
        {answer ? `${SIGNS[answer.outcome]} ${tell(answer)}` : ""}
      </output>
    </div>
  );
}

/** The switches for a topic's settings. Without `configure` they only show the values. */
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
