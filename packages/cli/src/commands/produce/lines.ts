import { BadInputError } from "@tidemark/runtime";

const LF = 0x0a;
const CR = 0x0d;
const BYTE_ORDER_MARK = Buffer.from("\uFEFF");

/**
 * Yields the lines that each chunk completes, as bytes. Node's readline will not do, since it decodes the lines and has
 * no limit on their length.
 */
export async function* readLines(input: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer[]> {
  let count = 0;
  let held: Buffer[] = [];
  let heldBytes = 0;
  const finish = (rest: Buffer): Buffer => {
    let line = heldBytes === 0 ? rest : Buffer.concat([...held, rest]);
    held = [];
    heldBytes = 0;
    if (count++ === 0 && BYTE_ORDER_MARK.equals(line.subarray(0, 3))) line = line.subarray(3);
    return line.at(-1) === CR ? line.subarray(0, -1) : line;
  };
  for await (const chunk of input) {
    const lines = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(LF, start)) >= 0; start = end + 1)
      lines.push(finish(chunk.subarray(start, end)));
    held.push(chunk.subarray(start));
    heldBytes += chunk.length - start;
    yield lines;
    if (heldBytes > maxBytes) {
      throw new BadInputError(
        `Line ${count + 1} is longer than max.request.size (${maxBytes}). Raise that with --set.`,
      );
    }
  }
  const last = finish(Buffer.alloc(0));
  if (last.length > 0) yield [last];
}
