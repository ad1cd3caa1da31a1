# A service that writes an invoice for each order, in transactions. It is exactly-once, and with --bug at-least-once.
#   pip install -r examples/python/requirements.txt
#   tidemark grade --exec "python3 examples/python/billing_transactional.py" --reads orders --writes invoices \
#     --value '{"order":"{id}"}' --expect exactly-once
import json
import os
import signal
import sys
import threading

from confluent_kafka import Consumer, Producer, TopicPartition

has_bug = "--bug" in sys.argv
servers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer = Producer(
    {
        **servers,
        # A restart under the same id aborts what the last run left open.
        "transactional.id": f"billing-{os.environ.get('TIDEMARK_INSTANCE', '0')}",
        # Nothing else ends the open transaction of a frozen instance, and consumers cannot read past it.
        "transaction.timeout.ms": 15000,
    }
)
consumer = Consumer({**servers, "group.id": "billing", "auto.offset.reset": "earliest", "enable.auto.commit": False})
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())

# Any error ends the process. Its next run goes on from the last commit.
producer.init_transactions()
consumer.subscribe(["orders"])
while not stopping.is_set():
    orders = [message for message in consumer.consume(100, 0.2) if not message.error()]
    if not orders:
        continue
    group = consumer.consumer_group_metadata()
    ends = {order.partition(): order.offset() + 1 for order in orders}
    offsets = [TopicPartition("orders", partition, end) for partition, end in ends.items()]
    producer.begin_transaction()
    for order in orders:
        producer.produce("invoices", json.dumps({"invoiceFor": json.loads(order.value())["order"]}))
    if not has_bug:
        producer.send_offsets_to_transaction(offsets, group)
    producer.commit_transaction()
    # The bug: the offsets are committed outside the transaction.
    if has_bug:
        consumer.commit(offsets=offsets, asynchronous=False)
consumer.close()
