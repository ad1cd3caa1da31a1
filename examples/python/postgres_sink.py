# A service that saves an invoice for each order in PostgreSQL. It is exactly-once, and with --bug at-most-once.
#   pip install -r examples/python/requirements.txt
#   tidemark grade --exec "python3 examples/python/postgres_sink.py" --reads orders --value '{"order":"{uuid}"}' \
#     --depends DATABASE_URL=postgres://app@127.0.0.1:5432/shop \
#     --outputs "psql -h 127.0.0.1 -U app shop -Atc 'select order_id from invoices'"
import json
import os
import signal
import sys
import threading

import psycopg
from confluent_kafka import Consumer

has_bug = "--bug" in sys.argv
consumer = Consumer(
    {
        "bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"],
        "group.id": "billing",
        "auto.offset.reset": "earliest",
        "enable.auto.offset.store": False,
    }
)
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())


def connect():
    connection = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)
    try:
        connection.execute("create table if not exists invoices (order_id uuid primary key)")
    except (psycopg.errors.UniqueViolation, psycopg.errors.DuplicateTable, psycopg.errors.DuplicateObject):
        pass  # Another copy created it at the same moment, which "if not exists" does not guard against.
    return connection


database = connect()
consumer.subscribe(["orders"])
while not stopping.is_set():
    message = consumer.poll(0.2)
    if message is None or message.error():
        continue
    order = json.loads(message.value())["order"]
    try:
        if database.closed:
            database = connect()
        # An order that is read again finds its row, and adds no second one.
        database.execute("insert into invoices (order_id) values (%s) on conflict do nothing", [order])
    except psycopg.Error as error:
        # The error ends the process, and its next run goes on from the last commit. The bug is to log it and go on.
        if not has_bug:
            raise
        print(f"Could not save {order}: {error}", file=sys.stderr)
    consumer.store_offsets(message)
consumer.close()
