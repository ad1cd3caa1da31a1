import sys

from kafka import KafkaConsumer, KafkaProducer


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


{"produce": produce, "consume": consume}[sys.argv[1]](*sys.argv[2:])
