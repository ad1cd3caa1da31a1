import { EndTxn, ErrorCode, FIRST_IN_VERSION_2 } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";
import { fencedAs } from "../transactions/fenced-error.ts";
import { identityAfter } from "../transactions/transitions.ts";

export const endTxn = handler(EndTxn, async ({ transactions }, request, { header }) => {
  const result = await transactions.end(
    request,
    request.committed,
    header.version >= FIRST_IN_VERSION_2.EndTxn ? 2 : 1,
  );
  if (result.kind === "refused") return { errorCode: fencedAs(result.errorCode, header.version >= 2) };
  return { errorCode: ErrorCode.NONE, ...identityAfter(result.next) };
});
