# When a partition is paused, poll() throws away what it has fetched and not yet returned. kafka-python 2.1.1
# then resumes at the end of that fetch, so those records are lost. 2.1.2 resumes after the last that it returned.
import json
import logging
import os
import signal
import threading

from kafka import ConsumerRebalanceListener, KafkaConsumer, KafkaProducer
from kafka.errors import CommitFailedError, KafkaError
from kafka.structs import OffsetAndMetadata

servers = os.environ["KAFKA_BOOTSTRAP_SERVERS"].split(",")
producer = KafkaProducer(bootstrap_servers=servers, acks="all")
consumer = KafkaConsumer(
    bootstrap_servers=servers,
    group_id="billing",
    auto_offset_reset="earliest",
    enable_auto_commit=False,
    max_poll_records=10,
)
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())
unbilled = {}


class ForgetUnbilled(ConsumerRebalanceListener):
    def on_partitions_revoked(self, revoked):
        unbilled.clear()  # The next owner starts from the last commit.

    def on_partitions_assigned(self, assigned):
        pass


def bill(records) -> bool:
    try:
        invoices = [json.dumps({"invoice": json.loads(record.value)["order"]}).encode() for record in records]
        for write in [producer.send("invoices", invoice) for invoice in invoices]:
            write.get()
        return True
    except KafkaError as error:
        logging.warning("A write failed: %r", error)
        return False


consumer.subscribe(["orders"], listener=ForgetUnbilled())
while not stopping.is_set():
    for partition, records in consumer.poll(timeout_ms=500).items():
        if records:
            unbilled.setdefault(partition, []).extend(records)
    for partition, records in list(unbilled.items()):
        if not bill(records):
            # The service goes on polling, so that it stays in its group while it tries these records again.
            consumer.pause(partition)
            continue
        del unbilled[partition]
        consumer.resume(partition)
        try:
            consumer.commit({partition: OffsetAndMetadata(records[-1].offset + 1, "", -1)})
        except CommitFailedError as error:
            logging.warning("The commit failed: %r", error)

consumer.close()
producer.close()
