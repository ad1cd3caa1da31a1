import type { JSX } from "preact";
import { Card } from "../controls.tsx";
import { capitalised, classes } from "../format.ts";
import type { Story } from "../index.ts";
import { rove } from "../roving.ts";
import { useCurrentInSight } from "../scroll.ts";

export interface StepsProps {
  readonly story: Story;
  readonly step: number;
  readonly jump: (step: number) => void;
}

/** The drill's own steps are numbered as in its file. */
const numberOf = ({ steps }: Story, step: number): number | undefined =>
  step > 0 && step < steps.length - 1 ? step : undefined;

export function Stepper({ story, step, jump, next }: StepsProps & { next: () => void }): JSX.Element {
  const { steps, stepEnds } = story;
  const hasNext = step + 1 < stepEnds.length;
  const place = numberOf(story, step) ? `Step ${step} of ${steps.length - 2}` : step === 0 ? "Start" : "Outcome";
  return (
    <div class="stepper">
      <span class="hint">{place}</span>
      <p aria-live="polite">{capitalised(steps[step]!.text)}</p>
      <button aria-disabled={step === 0} title="Left arrow" onClick={() => jump(step - 1)}>
        ← Back
      </button>
      <button class="primary" aria-disabled={!hasNext} title="Right arrow" onClick={next}>
        {hasNext || step === steps.length - 1 ? "Next →" : "Running…"}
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
        {story.steps.map(({ text, isRemark }, index) => (
          <li key={index} class={classes(index === step && "current", index > step && "later", isRemark && "remark")}>
            <button
              aria-current={index === step ? "step" : undefined}
              aria-disabled={index >= story.stepEnds.length}
              tabIndex={index === step ? 0 : -1}
              onClick={() => jump(index)}
            >
              <span class="hint">{numberOf(story, index)}</span>
              {capitalised(text)}
            </button>
          </li>
        ))}
      </ol>
    </Card>
  );
}
