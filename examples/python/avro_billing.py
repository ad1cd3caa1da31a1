# A service that writes an Avro invoice for each Avro order, with no schema registry. It is at-least-once.
#   pip install -r examples/python/requirements.txt
#   tidemark grade --exec "python3 examples/python/avro_billing.py" --reads orders --writes invoices \
#     --inputs "python3 examples/python/avro_orders.py"
import io
import os
import signal
import sys
import threading
from pathlib import Path

from confluent_kafka import Consumer, KafkaException, Producer
from fastavro import parse_schema, schemaless_reader, schemaless_writer
from fastavro.schema import load_schema

ORDER = load_schema(Path(__file__).with_name("order.avsc"))
# Avro keeps a string's bytes as they are, so grade finds the order's id in an invoice without its schema.
FIELDS = [{"name": "invoiceFor", "type": "string"}, {"name": "cents", "type": "long"}]
INVOICE = parse_schema({"type": "record", "name": "shop.Invoice", "fields": FIELDS})
AVRO = ("content-type", b"avro/binary")

servers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer = Producer(servers)
consumer = Consumer(
    {**servers, "group.id": "billing", "auto.offset.reset": "earliest", "enable.auto.offset.store": False}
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
    if AVRO not in (message.headers() or []):
        sys.exit("An order lacks the header content-type: avro/binary.")
    order = schemaless_reader(io.BytesIO(message.value()), ORDER)
    invoice = io.BytesIO()
    schemaless_writer(invoice, INVOICE, {"invoiceFor": order["id"], "cents": order["cents"]})
    producer.produce("invoices", invoice.getvalue(), headers=[AVRO], on_delivery=check_delivery)
    producer.flush()
    consumer.store_offsets(message)
consumer.close()
