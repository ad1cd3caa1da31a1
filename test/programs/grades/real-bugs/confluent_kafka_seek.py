# After a seek, consume() must throw away what was fetched before from that partition. confluent-kafka 1.9.2 also throws
# away the waiting records of other partitions, and never fetches them again. 2.0.2 keeps them.
import json
import logging
import os
import signal
import threading

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

servers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer = Producer({**servers, "acks": "all", "message.timeout.ms": 5000})
consumer = Consumer({**servers, "group.id": "billing", "auto.offset.reset": "earliest", "enable.auto.commit": False})
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())


def bill(record) -> bool:
    errors = []
    invoice = json.dumps({"invoice": json.loads(record.value())["order"]})
    producer.produce("invoices", invoice, on_delivery=lambda error, _: errors.append(error))
    producer.flush()
    return errors[0] is None


consumer.subscribe(["orders"])
while not stopping.is_set():
    done, rewound = {}, set()
    for record in consumer.consume(100, timeout=0.2):
        if record.error():
            logging.warning("Reading failed: %s", record.error())
        elif record.partition() in rewound:
            continue
        elif bill(record):
            done[record.partition()] = record.offset() + 1
        else:
            # This partition is read again from the failed record, and the others go on.
            consumer.seek(TopicPartition("orders", record.partition(), record.offset()))
            rewound.add(record.partition())
    if done:
        try:
            consumer.commit(offsets=[TopicPartition("orders", *entry) for entry in done.items()], asynchronous=False)
        except KafkaException as error:
            logging.warning("The commit failed: %s", error)

consumer.close()
