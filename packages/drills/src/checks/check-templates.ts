import { hasToken, variesByRecord } from "../load/record-format.ts";
import { listed } from "../language/app-spec.ts";
import { pairsIn } from "../language/schema-parts.ts";
import type { Drill, TopicSpec } from "../language/schema.ts";

/** Checks what a topic's records are made from. `refuse` throws if it is given a message. */
export function checkTemplates(
  { apps }: Pick<Drill, "apps">,
  { name, key, value = "{id}", headers, inputs }: TopicSpec,
  refuse: (field: string, message: string | false) => void,
): void {
  const [values, headerList] = [listed(value), pairsIn(headers)];
  const isInHeader = headerList.some(([, template]) => hasToken(template));
  refuse("value", values.length === 0 && "Give at least one value.");
  refuse(
    "headers",
    headerList.some(
      ([header, template]) => header === "" || (template === "" && !(headers instanceof Object && header in headers)),
    ) && "Write a header as NAME=TEMPLATE, such as trace={uuid}.",
  );
  refuse(
    "value",
    !(values.every(hasToken) || (inputs === undefined && (hasToken(key) || isInHeader))) &&
      `Put {id} or {uuid} into ${values.length > 1 ? "each" : "the"} value${inputs === undefined ? ", the key or a header" : ""}. It becomes the token by which a record is followed.`,
  );
  refuse("inputs", inputs !== undefined && !apps && "inputs makes the records for an app. List one under apps.");
  refuse(
    "value",
    inputs !== undefined &&
      values.some((one) => /[\r\n]/.test(one)) &&
      "The inputs command gets each value as one line, so a value cannot have a line break.",
  );
  refuse(
    "key",
    Object.values(apps ?? {}).some(({ reads, ordered }) => ordered && reads === name) &&
      !((values.every(hasToken) || isInHeader) && variesByRecord(key ?? "{id}")) &&
      "To judge order, put {id} into the value, where it follows a record, and into any key, where it repeats.",
  );
}
