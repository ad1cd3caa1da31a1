import type { ComponentChildren, JSX } from "preact";
import { useRoving } from "../browser/roving-focus.ts";
import { classes } from "../format.ts";
import type { TermId } from "../glossary/glossary.ts";
import { Term } from "../glossary/terms.tsx";
import { LongName } from "./long-name.tsx";

export function Card(props: {
  title: string;
  class?: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class={classes("card", props.class)} aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

/**
 * A row of buttons, of which one is chosen. The arrow keys only move the focus, since choosing may change the cluster.
 */
export function Choice<T extends string>(props: {
  label: string;
  term?: TermId;
  disabled?: boolean;
  options: readonly T[];
  value: T;
  /** Gives an option's label. By default the option is its own label. */
  labelOf?: (option: T) => string;
  onChange: (value: NoInfer<T>) => void;
}): JSX.Element {
  return (
    <div class="choice" role="group" aria-label={props.label} {...useRoving<HTMLDivElement>()}>
      <span>{props.term ? <Term id={props.term}>{props.label}</Term> : props.label}</span>
      <div>
        {props.options.map((option) => (
          <button
            type="button"
            key={option}
            disabled={props.disabled}
            aria-pressed={option === props.value}
            onClick={() => props.onChange(option)}
          >
            <LongName name={props.labelOf?.(option) ?? option} />
          </button>
        ))}
      </div>
    </div>
  );
}

/**
 * Makes a double click or a held key press a button only once. A second press would do harm: Kill has turned into Start
 * by then, and Produce would write again.
 */
export function pressedOnce(press: () => void): {
  onClick(event: MouseEvent): void;
  onKeyDown(event: KeyboardEvent): void;
} {
  return {
    onClick: ({ detail }) => {
      if (detail < 2) press();
    },
    onKeyDown: (event) => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
    },
  };
}

/** Lets Enter and the space bar press a shape in a drawing, as they would a button. */
export const pressedByKey =
  (press: () => void) =>
  (event: KeyboardEvent): void => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    press();
  };

/** A banner over the top of the page, which says what has just gone wrong. */
export function Problem({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="problem" role="alert">
      {children}
    </p>
  );
}

/** Says why a run failed. Unlike a `Problem`, it stays in its place on the page. */
export function Failure({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="failure" role="alert">
      {children}
    </p>
  );
}
