import { useState } from "preact/hooks";
import { useWindowEvent } from "./use-window-event.ts";

/** The address after "#", such as "drills/lonely-leader?on=simulator&step=3". */
function address(): { path: string; query: URLSearchParams } {
  const [path = "", query] = location.hash.slice(1).split("?");
  return { path, query: new URLSearchParams(query) };
}

const currentRoute = (): string[] => address().path.split("/");

/** The parts of the path, such as ["drills", "lonely-leader"]. Any change of the address draws the page again. */
export function useRoute(): string[] {
  const [route, setRoute] = useState(currentRoute);
  useWindowEvent("hashchange", () => setRoute(currentRoute()));
  return route;
}

export const parameter = (name: string): string | null => address().query.get(name);

/** Changes one parameter of the address, without adding an entry to the browser's history. */
export function setParameter(name: string, value: string): void {
  const { path, query } = address();
  query.set(name, value);
  location.replace(`#${path}?${String(query)}`);
}
