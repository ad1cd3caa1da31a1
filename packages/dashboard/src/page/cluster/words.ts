import { nodeInSentence } from "@tidemark/metadata";
import type { LinkEnd } from "@tidemark/runtime";
import { brokers } from "../format.ts";

const en = {
  map: "Nodes and their links",
  clients: "Clients",
  troubles: {
    down: "down",
    paused: "paused",
    fenced: "fenced",
    dropsAcks: "drops acks",
    slowDisk: "slow disk",
    fullDisk: "disk full",
  },
  link: (a: LinkEnd, b: LinkEnd) => `the link between ${nodeInSentence(a)} and ${nodeInSentence(b)}`,
  isWhole: (link: string) => `${link} is whole`,
  isCut: (link: string) => `${link} is cut`,
  isLate: (link: string, ms: number) => `${link} is ${ms} ms late`,
  rack: (name: string, ids: readonly number[]) => `Rack ${name}: ${brokers(ids)}`,
};

const named = (end: LinkEnd): string =>
  typeof end === "number" ? `broker ${end}` : end === "clients" ? "客户端" : end;

const zh: typeof en = {
  map: "节点及其网络连接",
  clients: "客户端",
  troubles: {
    down: "宕机",
    paused: "已暂停",
    fenced: "fenced",
    dropsAcks: "响应丢失",
    slowDisk: "磁盘慢",
    fullDisk: "磁盘已满",
  },
  link: (a, b) => `${named(a)} 与 ${named(b)} 之间的连接`,
  isWhole: (link) => `${link}正常`,
  isCut: (link) => `${link}已断开`,
  isLate: (link, ms) => `${link}延迟 ${ms} ms`,
  rack: (name, ids) => `机架 ${name}：broker ${ids.join("、")}`,
};

export const MAP_WORDS = { en, zh };
