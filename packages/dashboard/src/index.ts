// The page knows the other packages only by these types.
export type * from "@tidemark/lab/live/model";
export type { Acks } from "@tidemark/protocol";
export type { Faults, LinkEnd, NodeId } from "@tidemark/runtime";
