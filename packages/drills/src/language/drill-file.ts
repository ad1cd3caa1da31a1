import { basename, extname } from "node:path";
import { Document, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from "yaml";
import { BadInputError, messageOf } from "@tidemark/runtime";
import { checkDrill } from "../checks/check-drill.ts";
import { DrillMistake } from "../checks/drill-mistake.ts";
import type { Drill } from "./schema.ts";

/** The position in the file of the value at `path`. If that value is missing, the position of its nearest parent. */
function positionOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let position = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    const found = isSeq(node) ? node.items[key as number] : pair?.key;
    if (!isNode(found)) break;
    position = found.range![0];
    node = pair ? pair.value : found;
  }
  return position;
}

/**
 * Finds a repeated key. The parser's own check compares each key with every other, and takes seconds for a large map.
 */
function repeatedKeyAt(document: Document): number | undefined {
  let position: number | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(String(key.value))) position ??= key.range![0];
        seen.add(String(key.value));
      }
    },
  });
  return position;
}

/** Whether a document is empty, as it is after a `---` that only ends the file. */
const isBlank = ({ contents, errors }: Document): boolean =>
  errors.length === 0 && (contents === null || (isScalar(contents) && contents.value === null));

/** Reads a drill from YAML. A mistake is a `BadInputError` that begins with the file and the line. */
export function parseDrill(source: string, file: string): Drill {
  // YAML counts a lone carriage return as a line break, and the parser does not.
  const text = source.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, {
    lineCounter,
    prettyErrors: false,
    logLevel: "silent",
    uniqueKeys: false,
  });
  const [document = new Document(null), second] = documents.filter((one) => !isBlank(one));
  const mistake = (position: number, message: string): BadInputError =>
    new BadInputError(`${file}:${Math.max(1, lineCounter.linePos(position).line)}: ${message}`);
  const [error] = document.errors;
  const hardSpace = /^(?:[ -]*|[ \w.-]*:)\u00A0/m.exec(text);
  if (hardSpace) throw mistake(hardSpace.index, "This line has a no-break space. Put a plain space in its place.");
  if (error) throw mistake(error.pos[0], `This is not valid YAML: ${error.message.split("\n")[0]}.`);
  if (second) throw mistake(second.range[0], "A second YAML document begins here. Give each drill a file of its own.");
  const repeated = repeatedKeyAt(document);
  if (repeated !== undefined) throw mistake(repeated, "This is not valid YAML: Map keys must be unique.");
  let data: unknown;
  try {
    // The round trip through JSON throws on an alias that contains itself.
    data = JSON.parse(JSON.stringify(document.toJS()));
  } catch (problem) {
    throw mistake(0, `Its aliases cannot be resolved: ${messageOf(problem).split("\n")[0]}.`);
  }
  try {
    return checkDrill(data, basename(file, extname(file)));
  } catch (problem) {
    throw problem instanceof DrillMistake ? mistake(positionOf(document, problem.path), problem.message) : problem;
  }
}

/** A drill as a file, with one line for each step. */
export function formatDrill(drill: Drill): string {
  const document = new Document(drill, { aliasDuplicateObjects: false });
  const steps = document.get("steps");
  for (const step of isSeq(steps) ? steps.items : []) {
    const value = isMap(step) ? step.items[0]?.value : undefined;
    if (isMap(value)) value.flow = true;
    if (isMap(step) && step.has("at")) step.flow = true;
  }
  visit(document, { Seq: (_, list) => void (list.flow = list !== steps && list.items.every(isScalar)) });
  return document.toString({ lineWidth: 120 });
}
