// Measures texts, paths and boxes, so that the map can place them before it draws them.

export type Point = readonly [x: number, y: number];

export interface Box {
  readonly middle: Point;
  readonly width: number;
  readonly height: number;
}

/** The attributes of an SVG `rect`. */
export function rectOf({ middle: [x, y], width, height }: Box): Record<"x" | "y" | "width" | "height", number> {
  return { x: x - width / 2, y: y - height / 2, width, height };
}

/** The size of all the map's text but the nodes' names. */
const SMALL_TEXT = 10;

let ruler: CanvasRenderingContext2D | undefined;

export function textWidth(text: string): number {
  if (!ruler) {
    ruler = document.createElement("canvas").getContext("2d")!;
    ruler.font = `600 ${SMALL_TEXT}px ${getComputedStyle(document.body).fontFamily}`;
  }
  return ruler.measureText(text).width;
}

/** Cuts out the middle of `text` until it fits into `width`. */
export function shortened(text: string, width: number): string {
  const letters = Array.from(text);
  let shown = text;
  for (let kept = Math.min(letters.length >> 1, 20); kept > 0 && textWidth(shown) > width; kept--) {
    shown = [...letters.slice(0, kept), "…", ...letters.slice(-kept)].join("");
  }
  return shown;
}

/** Gives the point that lies a share of the way along an SVG path. */
export function pointsAlong(path: string): (share: number) => Point {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", "path");
  shape.setAttribute("d", path);
  const length = shape.getTotalLength();
  return (share) => {
    const { x, y } = shape.getPointAtLength(share * length);
    return [x, y];
  };
}

const CLEARANCE = 1;

const collide = (a: Box, b: Box): boolean =>
  Math.abs(a.middle[0] - b.middle[0]) < (a.width + b.width) / 2 + CLEARANCE &&
  Math.abs(a.middle[1] - b.middle[1]) < (a.height + b.height) / 2 + CLEARANCE;

/** Hands out the room on a map, so that nothing on it covers anything else. */
export class FreeRoom {
  constructor(
    private readonly size: { readonly width: number; readonly height: number },
    private readonly taken: Box[],
  ) {}

  /** Puts a box at the first of `places` where it fits, if there is one. */
  take(width: number, height: number, places: Iterable<Point>): Box | undefined {
    for (const middle of places) {
      const box = { middle, width, height };
      const { x, y } = rectOf(box);
      const isInside = x >= 0 && y >= 0 && x + width <= this.size.width && y + height <= this.size.height;
      if (isInside && !this.taken.some((other) => collide(box, other))) {
        this.taken.push(box);
        return box;
      }
    }
    return undefined;
  }
}
