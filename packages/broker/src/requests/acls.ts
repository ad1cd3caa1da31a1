// tidemark has no ACLs. Tools ask all the same, and expect what a Kafka without an authorizer answers.
import { CreateAcls, DeleteAcls, DescribeAcls, refusal } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

const DISABLED = refusal("SECURITY_DISABLED", "tidemark has no ACLs, and every client may do everything.");

export const describeAcls = handler(DescribeAcls, () => DISABLED);
export const createAcls = handler(CreateAcls, (_broker, { creations }) => ({ results: creations.map(() => DISABLED) }));
export const deleteAcls = handler(DeleteAcls, (_broker, { filters }) => ({ results: filters.map(() => DISABLED) }));
