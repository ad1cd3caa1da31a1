import type { ComponentChildren, JSX } from "preact";
import { classes } from "./format.ts";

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

export function Choice<T extends string>(props: {
  label: string;
  options: readonly T[];
  value: T;
  onChange: (value: NoInfer<T>) => void;
}): JSX.Element {
  return (
    <div class="choice" role="group" aria-label={props.label}>
      <span>{props.label}</span>
      <div>
        {props.options.map((option) => (
          <button
            type="button"
            key={option}
            aria-pressed={option === props.value}
            onClick={() => props.onChange(option)}
          >
            {option}
          </button>
        ))}
      </div>
    </div>
  );
}

export function Problem({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="problem" role="alert">
      {children}
    </p>
  );
}
