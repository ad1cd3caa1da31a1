import type { LinkEnd } from "@tidemark/runtime";
import { nodeInSentence } from "@tidemark/wording";
import { nodeInChinese } from "../../chinese/nodes.ts";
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
  isWhole: (link: string) => `${link} is working`,
  isCut: (link: string) => `${link} is cut`,
  isLate: (link: string, ms: number) => `${link} is delayed by ${ms} ms`,
  rack: (name: string, ids: readonly number[]) => `Rack ${name}: ${brokers(ids)}`,
  breakIt: "Break it",
  action: (name: string) => name,
  about: (_name: string, about: string) => about,
  actionsOn: (node: number | string) => `Actions on ${nodeInSentence(node)}`,
  linkClick: "A click on a link",
  slowness: "Delays and slow disks",
  heal: "Heal links and disks",
  requests: "Clients' requests",
  request: "Request",
  error: "Error",
};

const ACTIONS: Record<string, [label: string, about: string]> = {
  kill: ["杀掉", "用 SIGKILL 杀掉进程"],
  stop: ["关闭", "正常关闭，先交出 leader 并刷盘"],
  start: ["启动", "重新启动已停止的节点"],
  pause: ["暂停", "冻结进程，好比一次很长的 GC"],
  resume: ["恢复", "让暂停的进程继续运行"],
  cut: ["切断", "切断一条连接"],
  isolate: ["隔离", "切断它与其他节点的联系，客户端仍能连上它"],
  delay: ["延迟", "让一条连接双向变慢"],
  "drop-acks": ["丢响应", "照常处理写入，但响应在途中丢失"],
  "slow-disk": ["慢磁盘", "写磁盘变慢，心跳照常"],
  "fill-disk": ["磁盘满", "写磁盘时报 ENOSPC"],
  "power-off": ["断电", "杀掉进程，并丢失未刷盘的数据"],
  "wipe-disk": ["清磁盘", "杀掉进程，并丢失整块磁盘"],
  hold: ["扣住", "把客户端的一部分请求扣在 broker 之前"],
  release: ["放行", "放行被扣住的请求"],
  fail: ["报错", "用错误回应客户端的一部分请求"],
  heal: ["修复", "结束所有网络、磁盘和请求故障"],
};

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
  link: (a, b) => `${nodeInChinese(a)} 与 ${nodeInChinese(b)} 之间的连接`,
  isWhole: (link) => `${link}正常`,
  isCut: (link) => `${link}已断开`,
  isLate: (link, ms) => `${link}延迟 ${ms} ms`,
  rack: (name, ids) => `机架 ${name}：broker ${ids.join("、")}`,
  breakIt: "搞破坏",
  action: (name) => ACTIONS[name]?.[0] ?? name,
  about: (name, about) => ACTIONS[name]?.[1] ?? about,
  actionsOn: (node) => `对 ${typeof node === "number" ? nodeInChinese(node) : node} 的操作`,
  linkClick: "点击连接时",
  slowness: "延迟与慢磁盘",
  heal: "修复网络和磁盘",
  requests: "客户端的请求",
  request: "请求",
  error: "错误",
};

export const MAP_WORDS = { en, zh };
