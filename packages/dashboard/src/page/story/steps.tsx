import type { JSX } from "preact";
import type { Story } from "../../story/model.ts";
import { rove } from "../browser/roving-focus.ts";
import { useCurrentInSight } from "../browser/scroll.ts";
import { Card } from "../controls/controls.tsx";
import { capitalised, classes } from "../format.ts";

interface StepsProps {
  readonly story: Story;
  readonly step: number;
  readonly jump: (step: number) => void;
}

export function Stepper(props: StepsProps & { next: () => void; isBrokenOff: boolean }): JSX.Element {
  const { story, step, jump, next, isBrokenOff } = props;
  const { steps, stepEnds } = story;
  const hasNext = step + 1 < stepEnds.length;
  const { text, number, hasFailed } = steps[step]!;
  const place = number ? `Step ${number} of ${steps.at(-2)!.number}` : step === 0 ? "Start" : "Outcome";
  return (
    <div class={classes("stepper", hasFailed && "failed")}>
      <span class="hint">{place}</span>
      <p aria-live="polite">{capitalised(text)}</p>
      <button aria-disabled={step === 0} title="Left arrow" onClick={() => jump(step - 1)}>
        ← Back
      </button>
      <button class="primary" aria-disabled={!hasNext} title="Right arrow" onClick={next}>
        {hasNext || step === steps.length - 1 ? "Next →" : isBrokenOff ? "Stopped" : "Running…"}
      </button>
    </div>
  );
}

export function StepList({ story, step, jump }: StepsProps): JSX.Element {
  const list = useCurrentInSight(step);
  return (
    <Card title="Steps" class="steps" aside={<span class="hint">{story.ranOn}</span>}>
      <ul class="chips" aria-label="Settings">
        {story.settings.map((setting) => (
          <li key={setting}>{setting}</li>
        ))}
      </ul>
      <ol class="lines" ref={list} onKeyDown={rove}>
        {story.steps.map(({ text, number, isRemark, hasFailed }, index) => (
          <li
            key={index}
            class={classes(
              index === step && "current",
              index > step && "later",
              isRemark && "remark",
              hasFailed && "failed",
            )}
          >
            <button
              aria-current={index === step ? "step" : undefined}
              aria-disabled={index >= story.stepEnds.length}
              tabIndex={index === step ? 0 : -1}
              onClick={() => jump(index)}
            >
              <span class="hint">{hasFailed ? "✕" : number}</span>
              {capitalised(text)}
            </button>
          </li>
        ))}
      </ol>
    </Card>
  );
}
