import { simulate } from "@tidemark/simulator";
import { expect, test } from "vitest";
import { ONE_BROKER, sendRawRequests } from "../kafka/raw-requests.ts";

// test/kafka/same-answers.test.ts shows that these are Apache Kafka's answers too.
test("requests at the edges of the protocol get Kafka's answers", () =>
  simulate(1, async (world) => {
    const cluster = await world.startCluster({ brokers: 1, settings: ONE_BROKER });
    expect(await sendRawRequests(world.env, cluster.bootstrapServers)).toMatchInlineSnapshot(`
      {
        "a base offset of 5": "INVALID_RECORD",
        "a member of no such group is removed": "NONE UNKNOWN_MEMBER_ID",
        "a static member joins": [
          "NONE: generation 1, leader, told of [a]",
          "NONE for a",
        ],
        "a sync names another protocol": "INCONSISTENT_GROUP_PROTOCOL",
        "a sync names none": "INCONSISTENT_GROUP_PROTOCOL",
        "a timestamp within the limit": "NONE",
        "a topic made again has an id of its own": true,
        "an unknown instance has a known member id": "UNKNOWN_MEMBER_ID",
        "ask a broker for controllers, and for endpoint type 9": "MISMATCHED_ENDPOINT_TYPE UNSUPPORTED_ENDPOINT_TYPE",
        "create a topic twice, and another once": [
          "once NONE",
          "twice INVALID_REQUEST",
        ],
        "delete a topic twice": "INVALID_REQUEST",
        "delete all": "NONE 5",
        "delete by both name and id": "INVALID_REQUEST",
        "delete by id": [
          [
            "once",
            true,
            "NONE",
          ],
        ],
        "delete by neither": "INVALID_REQUEST",
        "delete by the old id": "UNKNOWN_TOPIC_ID",
        "delete fewer": "NONE 3",
        "delete records before -2": "OFFSET_OUT_OF_RANGE -1",
        "delete records before 4 and before 3 at once": [
          3,
        ],
        "delete records of a compacted topic": "POLICY_VIOLATION -1",
        "delete records of no such partition": "UNKNOWN_TOPIC_OR_PARTITION -1",
        "delete records of the offsets topic": "INVALID_TOPIC_EXCEPTION -1",
        "delete records past the high watermark": "OFFSET_OUT_OF_RANGE -1",
        "delete records up to the middle of a batch": "NONE 2",
        "describe the cluster": [
          true,
          1,
          [
            1,
            true,
            false,
          ],
        ],
        "grow a topic twice": "INVALID_REQUEST",
        "it and an unknown one are removed by instance id": "NONE NONE UNKNOWN_MEMBER_ID",
        "it misses the rebalance for another": "NONE: generation 2, leader, told of [a,b]",
        "it restarts": [
          "NONE: generation 1, leader that skips assignment, told of [a]",
          "NONE for a",
        ],
        "it restarts with JoinGroup v5": [
          "NONE: generation 1, follower, told of []",
          "NONE for a",
          "Stable [a]",
        ],
        "its earlier run heartbeats, commits, syncs, joins and leaves": [
          "FENCED_INSTANCE_ID",
          "FENCED_INSTANCE_ID",
          "FENCED_INSTANCE_ID",
          "FENCED_INSTANCE_ID",
          "NONE FENCED_INSTANCE_ID",
        ],
        "its new run heartbeats and commits": [
          "NONE",
          "NONE",
        ],
        "look up an unknown id": "UNKNOWN_TOPIC_ID",
        "look up by id": "once",
        "look up the topic that was named twice": "UNKNOWN_TOPIC_OR_PARTITION",
        "offsets taken of a commit that fits in no batch, and of one that does": [
          0,
          200,
        ],
        "one of three timestamps past the limit": "INVALID_TIMESTAMP",
        "records taken": 1,
        "the commits of two groups": [
          [
            "static",
            "NONE",
            1,
          ],
          [
            "nobody",
            "NONE",
            0,
          ],
        ],
        "the same under LogAppendTime": "NONE",
        "then fetch below the start, and at it": [
          "OFFSET_OUT_OF_RANGE",
          "NONE",
        ],
        "then the earliest offset, and the first at time 0": [
          2,
          2,
        ],
        "then the first at time 0": -1,
        "tidemark's clients write, read, commit, leave and elect": [
          "a",
          1,
          "Empty",
          "ELECTION_NOT_NEEDED",
        ],
        "transactions: a new epoch for oneself, twice": "NONE 3 | NONE 3",
        "transactions: a successor, and the zombie's write, add, end, end in v1 and new epoch": "NONE 2 | INVALID_PRODUCER_EPOCH | PRODUCER_FENCED | PRODUCER_FENCED | INVALID_PRODUCER_EPOCH | PRODUCER_FENCED -1",
        "transactions: abort, repeat that, commit, and write late": "NONE | NONE | INVALID_TXN_STATE | INVALID_TXN_STATE",
        "transactions: add a partition and a missing one": "0 OPERATION_NOT_ATTEMPTED | 5 UNKNOWN_TOPIC_OR_PARTITION",
        "transactions: add for an unknown id, another producer id, another epoch, and that in v1": "INVALID_PRODUCER_ID_MAPPING | INVALID_PRODUCER_ID_MAPPING | PRODUCER_FENCED | INVALID_PRODUCER_EPOCH",
        "transactions: add, write, repeat it, and write outside": "NONE | NONE | NONE | INVALID_TXN_STATE",
        "transactions: an empty id, and time-outs of 0 and 900001": "INVALID_REQUEST -1 | INVALID_TRANSACTION_TIMEOUT -1 | INVALID_TRANSACTION_TIMEOUT -1",
        "transactions: describe it, and an unknown id": "Ongoing | 600000 | [{"name":"txn","partitions":[0]}] | TRANSACTIONAL_ID_NOT_FOUND",
        "transactions: end with none open": "INVALID_TXN_STATE | INVALID_TXN_STATE",
        "transactions: list the open ones": "b | Odd",
        "transactions: markers of an old epoch and an old coordinator": "INVALID_PRODUCER_EPOCH | TRANSACTION_COORDINATOR_FENCED",
        "transactions: offsets before they are added": "INVALID_TXN_STATE",
        "transactions: offsets, then for an unknown member": "NONE | NONE | UNKNOWN_MEMBER_ID",
        "transactions: read from the middle": "stable 6 of 6, aborted from [4]",
        "transactions: read it all": "stable 6 of 6, aborted from [0,4] | 0: data, epoch 0, sequence 0, flags 16, 69 bytes | 1: abort, epoch 0, sequence -1, flags 48, 78 bytes | 2: data, epoch 0, sequence 1, flags 16, 69 bytes | 3: commit, epoch 0, sequence -1, flags 48, 78 bytes | 4: data, epoch 0, sequence 2, flags 16, 69 bytes | 5: abort, epoch 1, sequence -1, flags 48, 78 bytes",
        "transactions: read pending offsets": "NONE -1 | UNSTABLE_OFFSET_COMMIT -1",
        "transactions: read while it is open": "0 | stable 0 of 1, aborted from []",
        "transactions: tidemark's clients abort, commit and read": "2 b",
        "transactions: v2: a first write at sequence 3, and at 0": "OUT_OF_ORDER_SEQUENCE_NUMBER | NONE",
        "transactions: v2: a late end, write and marker": "PRODUCER_FENCED -1 | INVALID_PRODUCER_EPOCH | INVALID_PRODUCER_EPOCH",
        "transactions: v2: commit and abort with none open": "INVALID_TXN_STATE -1 | NONE 1",
        "transactions: v2: commit, repeat that, abort, and commit anew": "NONE 2 | NONE 2 | INVALID_TXN_STATE -1 | INVALID_TXN_STATE -1 | NONE 8",
        "transactions: v2: offsets without adding": "NONE",
        "transactions: v2: read": "stable 10 of 10, aborted from [8] | 6: data, epoch 1, sequence 0, flags 16, 69 bytes | 7: commit, epoch 2, sequence -1, flags 48, 78 bytes | 8: data, epoch 2, sequence 0, flags 16, 69 bytes | 9: abort, epoch 3, sequence -1, flags 48, 78 bytes",
        "transactions: what the partition knows": "1,-1,0,-1",
        "transactions: write before adding, in v9 and v11, and without the id": "INVALID_TXN_STATE | TRANSACTION_ABORTABLE | TRANSACTIONAL_ID_AUTHORIZATION_FAILED",
        "transactions: write on and commit": "NONE | NONE | NONE | NONE 5",
        "what creation tells": [
          2,
          1,
          "5000000",
          1,
        ],
      }
    `);
  }));
