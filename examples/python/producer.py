# A producer for drills. It prints each value that Kafka has acknowledged.
#   pip install -r examples/python/requirements.txt
#   tidemark drill leader-failover --exec "python3 examples/python/producer.py"
import itertools
import os
import signal
import sys
import threading

from confluent_kafka import Producer

acks = os.environ.get("ACKS", "all")
producer = Producer(
    {
        "bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"],
        "acks": acks,
        "enable.idempotence": acks == "all",
        "log_level": 2,
    }
)
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())


def on_delivery(error, message):
    value = message.value().decode()
    if error:
        print(f"{value} failed: {error}", file=sys.stderr)
    else:
        # Without the flush, Python would hold the lines back until its buffer is full.
        print(value, flush=True)


for number in itertools.count():
    producer.produce(os.environ["KAFKA_TOPIC"], f"order-{number}", on_delivery=on_delivery)
    producer.poll(0)
    if stopping.wait(0.02):
        break
producer.flush(5)
