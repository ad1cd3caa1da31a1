# A service that writes an invoice for each order. It is at-least-once, and with --bug it has no guarantee.
#   pip install -r examples/python/requirements.txt
#   tidemark grade --exec "python3 examples/python/billing.py" --reads orders --writes invoices --value '{"order":"{id}"}'
import json
import os
import signal
import sys
import threading

from confluent_kafka import Consumer, KafkaException, Producer

has_bug = "--bug" in sys.argv
servers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer = Producer(servers)
consumer = Consumer(
    {
        **servers,
        "group.id": "billing",
        "auto.offset.reset": "earliest",
        # Stored offsets are committed every 5 s. The bug is the default: an offset is stored as poll() returns it.
        "enable.auto.offset.store": has_bug,
    }
)
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())


def check_delivery(error, _message):
    if error:
        raise KafkaException(error)


consumer.subscribe(["orders"])
while not stopping.is_set():
    message = consumer.poll(0.2)
    if message is None or message.error():
        continue
    order = json.loads(message.value())["order"]
    producer.produce("invoices", json.dumps({"invoiceFor": order}), on_delivery=check_delivery)
    producer.flush()
    if not has_bug:
        consumer.store_offsets(message)
consumer.close()
