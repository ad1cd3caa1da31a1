import { storesOf } from "./app-spec.ts";
import type { Drill } from "./schema.ts";

function mapValues<T>(entries: Record<string, T>, change: (value: T) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(entries).map(([name, value]) => [name, change(value)]));
}

/** The drill, with each of its shell commands changed. */
export function mapCommands(drill: Drill, change: (command: string) => string): Drill {
  const withInputs = <T extends { inputs?: string | undefined } | null>(topic: T): T =>
    topic?.inputs ? { ...topic, inputs: change(topic.inputs) } : topic;
  const { apps, topic, topics } = drill;
  return {
    ...drill,
    ...(topic && { topic: withInputs(topic) }),
    ...(topics && { topics: mapValues(topics, withInputs) }),
    ...(apps && {
      apps: mapValues(apps, (app) => {
        const stores = storesOf(app).map(([, command]) => change(command));
        return {
          ...app,
          run: change(app.run),
          ...(app.reset && { reset: change(app.reset) }),
          ...(stores.length > 0 && { outputs: Array.isArray(app.outputs) ? stores : stores[0] }),
        };
      }),
    }),
  };
}
