import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** For a list that scrolls: brings its `.current` item into sight when `key` changes. The page itself never moves. */
export function useCurrentInSight(key: unknown): RefObject<HTMLOListElement | null> {
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const box = list.current!;
    const { offsetTop = 0, offsetHeight = 0 } = box.querySelector<HTMLElement>(".current") ?? {};
    if (offsetTop < box.scrollTop || offsetTop + offsetHeight > box.scrollTop + box.clientHeight) {
      box.scrollTop = offsetTop + offsetHeight - box.clientHeight * 0.8;
    }
  }, [key]);
  return list;
}
