import { readLogWindow, replicaSource } from "@tidemark/cluster";
import { expect, test } from "vitest";
import { storiesOn } from "../../../../test/support/stage.ts";
import { TransactionStage } from "../../../../test/support/transaction-stage.ts";
import { formatLogs } from "./format-logs.ts";

const story = storiesOn(TransactionStage);

test(
  "logs shows markers, open and aborted records, and the last stable offset",
  story(
    async (s) => {
      const [producer, other] = [await s.producer(), await s.producer({ "transactional.id": "other" })];
      await s.begin(other, "o");
      await s.begin(producer, "a");
      await producer.abortTransaction();
      await s.begin(producer, "b");
      await producer.commitTransaction();
      await s.sleep(100);
      const shown = (from) =>
        formatLogs(readLogWindow([replicaSource(s.cluster, 2)], { topic: "t", partition: 0 }, { from, limit: 4 }));
      const rows = (from) =>
        shown(from)
          .split("\n")
          .slice(2)
          .map((row) => row.trim().replaceAll(/ +/g, " ").replace(/p\d+/, "p"));
      expect(rows(0)).toEqual([
        '0 o="o" e0 p open',
        '1 a="a" e0 p aborted',
        "2 ABORT e0 p",
        '3 b="b" e0 p',
        "…",
        "LEO 5",
        "LSO 0",
      ]);
      expect(rows(4)).toEqual(["…", "4 COMMIT e0 p", "LEO 5", "LSO 0"]);
    },
    { config: { "segment.bytes": "160" } },
  ),
);
