import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { OffsetRange, Picture } from "../../model.ts";
import { formatNumber } from "../format.ts";
import { useWords } from "../language.ts";
import { lettersFor } from "./box-text.ts";
import { cellsOf } from "./record.tsx";
import { isFold } from "./scale.ts";
import { PICTURE_WORDS } from "./words.ts";

/** A column that has lost no more than its margin still counts as in sight. */
const MARGIN_PX = 2;

/** How many columns are not wholly in sight on the left, and on the right. */
function hiddenColumns(box: Element): [left: number, right: number] {
  // The replicas' labels stay put and cover the columns under them. The corner of the axis is just as wide.
  const [corner, lane] = box.querySelector(".axis")!.children;
  const [left, right] = [corner!.getBoundingClientRect().right, box.getBoundingClientRect().right];
  const columns = [...lane!.children].map((column) => column.getBoundingClientRect());
  return [
    columns.filter((column) => column.left < left - MARGIN_PX).length,
    columns.filter((column) => column.right > right + MARGIN_PX).length,
  ];
}

/**
 * Makes the columns wide enough for their values. If they then do not fit, it scrolls and counts the hidden records.
 */
export function LogWindow({ picture, children }: { picture: Picture; children: ComponentChildren }): JSX.Element {
  const { columns } = picture;
  const words = useWords(PICTURE_WORDS);
  const box = useRef<HTMLDivElement>(null);
  const [[left, right], setHidden] = useState([0, 0] as [number, number]);
  const measure = (): void => {
    const now = hiddenColumns(box.current!);
    setHidden((before) => (before.join() === now.join() ? before : now));
  };
  const cells = picture.rows.flatMap(cellsOf);
  const end = columns.at(-1)?.to ?? 0;
  const sizes = {
    "--columns": columns.length,
    "--letters": Math.max(1, ...cells.map(lettersFor)),
    "--digits": String(end).length,
    "--end-letters": `LEO ${formatNumber(end)}`.length,
  };
  useLayoutEffect(() => {
    measure();
    const resizes = new ResizeObserver(measure);
    resizes.observe(box.current!);
    return () => resizes.disconnect();
  }, Object.values(sizes));

  const recordsIn = (column: OffsetRange): number =>
    isFold(column) ? column.to - column.from : Number(cells.some(({ offset }) => offset === column.from));
  const sign = (hidden: readonly OffsetRange[], direction: -1 | 1): JSX.Element | false => {
    const text = words.beyondEdge(hidden.reduce((sum, column) => sum + recordsIn(column), 0));
    const scroll = (): void => box.current!.scrollBy({ left: direction * box.current!.clientWidth * 0.6 });
    // Tab skips this button, since the arrow keys already bring each record of a row into sight.
    return (
      hidden.length > 0 && (
        <button class={direction < 0 ? "earlier" : "later"} tabIndex={-1} onClick={scroll}>
          {direction < 0 ? `◀ ${text}` : `${text} ▶`}
        </button>
      )
    );
  };
  return (
    <>
      {left + right > 0 && (
        <div class="beyond">
          {sign(columns.slice(0, left), -1)}
          {sign(columns.slice(columns.length - right), 1)}
        </div>
      )}
      <div class="log-window" ref={box} onScroll={measure}>
        <div class="logs" style={sizes}>
          {children}
        </div>
      </div>
    </>
  );
}
