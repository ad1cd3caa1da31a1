export * from "./etcd/etcd-host.ts";
export * from "./etcd/etcd-store.ts";
export * from "./etcd/etcd.ts";
export * from "./etcd/term.ts";
export * from "./run-controller.ts";
