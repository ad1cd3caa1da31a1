import { useEffect, useState } from "preact/hooks";

const current = (): string[] => location.hash.slice(1).split("/");

/** The parts of the address after "#", such as ["drills", "lonely-leader"]. */
export function useRoute(): string[] {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const update = (): void => setRoute(current());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
