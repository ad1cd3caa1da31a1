import json
import sys

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition


def produce(servers, topic, codec=None):
    producer = KafkaProducer(bootstrap_servers=servers.split(","), compression_type=codec)
    for line in sys.stdin:
        sends = [(value, producer.send(topic, value.encode())) for value in line.split()]
        producer.flush()
        for value, send in sends:
            print("acked" if send.succeeded() else "failed", value, flush=True)
    producer.close()


def consume(servers, topic, group):
    for message in KafkaConsumer(topic, bootstrap_servers=servers.split(","), group_id=group, auto_offset_reset="earliest"):
        print("read", message.value.decode(), flush=True)


def pinned(servers, topic, release):
    config = {"bootstrap_servers": servers.split(","), "api_version": tuple(map(int, release.split(".")))}
    admin = KafkaAdminClient(**config)
    admin.create_topics({topic: {"num_partitions": 1, "replication_factor": 1}})
    producer = KafkaProducer(**config)
    producer.send(topic, release.encode()).get()
    producer.close()
    consumer = KafkaConsumer(topic, group_id=topic, auto_offset_reset="earliest", **config)
    read = next(consumer).value.decode()
    consumer.commit()
    committed = consumer.committed(TopicPartition(topic, 0))
    consumer.close()
    state = admin.describe_groups([topic])[topic]["group_state"]
    is_listed = any(group["group_id"] == topic for group in admin.list_groups())
    admin.delete_topics([topic])
    print(json.dumps({"read": read, "committed": committed, "state": state, "isListed": is_listed}))


{"produce": produce, "consume": consume, "pinned": pinned}[sys.argv[1]](*sys.argv[2:])
