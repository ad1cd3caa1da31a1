import { harmsIn, type Harm, type Remedy, type RemedySearch } from "@tidemark/drills";
import { seconds } from "@tidemark/wording";

const HARMS: Record<Harm, string> = {
  lost: "丢失",
  torn: "事务只生效一半",
  abortedRead: "读到已中止的消息",
  hanging: "事务悬挂",
  resurrected: "已删除的 key 复活",
  duplicated: "重复",
  reordered: "乱序",
  skipped: "漏消费",
};

export function remedyInChinese({ removes, skippedBefore, timings, ledger }: Remedy): string {
  const left = harmsIn(ledger).map((harm) => `${HARMS[harm]} ${ledger[harm]}`);
  const gain =
    skippedBefore === undefined
      ? `都没有出现${removes.map((harm) => HARMS[harm]).join("或")}`
      : `漏消费都少于 ${skippedBefore} 条`;
  const wait = ledger.unavailableMs === null ? "" : `，${seconds(ledger.unavailableMs)} 不可用`;
  const rest = left.length > 0 ? `仍有：${left.join("、")}。` : "";
  return `重演 ${timings} 次，${gain}。${rest}代价：${ledger.refused} 次写入被拒绝，${ledger.unknown} 次结果未知${wait}。`;
}

export function searchInChinese(search: RemedySearch): string | undefined {
  if (search.outcome === "too-large") return "这段经过太长，无法反复重演。";
  if (search.outcome === "not-reproduced") return "重演时没有出现同样的问题，因此没有尝试其他配置。";
  if (!("tried" in search)) return undefined;
  const tried = `试过 ${search.tried} 种配置，共重演 ${search.replays} 次。${search.isComplete ? "" : "还有一些没来得及试。"}`;
  return search.outcome === "found" ? tried : `试过的配置都无济于事。${tried}`;
}
