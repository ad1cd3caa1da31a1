# Where service.py saves an order when its work goes beyond Kafka. members.ts describes the switches and the tables.
import http.client
import json
import os
import sqlite3
import sys
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

# This outlasts every fault, so that a stall is never an error by itself.
TIMEOUT_SECONDS = 90


class Sink:
    """A subclass gives `connect`, `write`, and the `errors` that mean a failed save."""

    def __init__(self, switch):
        self.switch = switch
        # Each thread has its own connection, so that workers never share a transaction or an answer.
        self.local = threading.local()

    def disconnect(self):
        connection = vars(self.local).pop("connection", None)
        if connection is not None:
            connection.close()

    @contextmanager
    def connected(self):
        # Connecting waits for the first use, so that the service can start while its destination is away.
        if not hasattr(self.local, "connection"):
            self.local.connection = self.connect()
        try:
            yield self.local.connection
        except self.errors:
            # Nothing tells what state the connection is in, so the next use begins with a new one.
            self.disconnect()
            raise
        if self.switch["connection"] == "each":
            self.disconnect()

    def save(self, order):
        """Returns the error of a save that may have failed, or None."""
        try:
            with self.connected() as connection:
                self.write(connection, json.loads(order.value())["order"], order)
        except self.errors as error:
            print(f"Could not save: {error!r}", file=sys.stderr)
            is_ignored_outage = self.switch["errors"] == "outage-swallowed" and isinstance(error, ConnectionRefusedError)
            return None if self.switch["errors"] == "swallowed" or is_ignored_outage else error
        return None

    def insert(self, placeholder):
        conflict = " on conflict (order_id) do update set order_id = excluded.order_id"
        return f"insert into invoices values ({placeholder})" + (conflict if self.switch["save"] == "upsert" else "")


class Postgres(Sink):
    def __init__(self, switch, before_commit):
        # The members that do not use PostgreSQL must run without psycopg.
        import psycopg

        super().__init__(switch)
        self.psycopg, self.errors, self.before_commit = psycopg, psycopg.Error, before_commit

    def connect(self):
        return self.psycopg.connect(
            os.environ["DATABASE_URL"],
            autocommit=self.switch["sql"] == "autocommit",
            sslmode="require" if self.switch["tls"] == "on" else "disable",
            connect_timeout=TIMEOUT_SECONDS,
        )

    def write(self, connection, token, order):
        if self.is_new(connection, token):
            connection.execute(self.insert("%s"), [token])
        if self.switch["sql"] == "autocommit":
            return
        self.before_commit(order)
        try:
            if self.switch["save"] == "with-offset":
                self.commit_with_offset(connection, order)
            else:
                connection.commit()
        except self.errors:
            if self.switch["errors"] != "commit-swallowed":
                raise
            self.disconnect()

    def is_new(self, connection, token):
        if self.switch["save"] == "look-first":
            return connection.execute("select from invoices where order_id = %s", [token]).rowcount == 0
        if self.switch["save"] == "mark-first":
            return connection.execute("insert into seen values (%s) on conflict do nothing", [token]).rowcount == 1
        return True

    def commit_with_offset(self, connection, order):
        # Both statements go in one message, so that a frozen instance never holds a lock that its successor needs.
        statements = f"insert into offsets values ({order.partition():d}, {order.offset():d}); commit"
        try:
            connection.execute(statements, prepare=False)
        except self.psycopg.errors.UniqueViolation:
            # The order was saved by another instance, or by an earlier try whose answer was lost.
            connection.rollback()

    def next_offsets(self):
        """Returns the offset to resume from, for each partition that has a saved order."""
        query = "select kafka_partition, max(kafka_offset) + 1 from offsets group by kafka_partition"
        with self.connected() as connection:
            rows = connection.execute(query).fetchall()
            connection.rollback()
        return dict(rows)


class Sqlite(Sink):
    errors = sqlite3.OperationalError

    def connect(self):
        connection = sqlite3.connect(os.environ["SQLITE_FILE"], timeout=TIMEOUT_SECONDS, isolation_level=None)
        # Every copy of the service shares the file's one write lock, and only processes die here, never the machine.
        connection.execute("pragma synchronous = off")
        return connection

    def write(self, connection, token, _order):
        # This stands for the work on an order. Nothing can stall a file, so a pool would otherwise never fall behind.
        time.sleep(0.02)
        connection.execute(self.insert("?"), [token])


class Api(Sink):
    errors = (OSError, http.client.HTTPException)

    def __init__(self, switch):
        super().__init__(switch)
        self.base = urlsplit(os.environ["PAYMENTS"])

    def connect(self):
        return http.client.HTTPConnection(self.base.netloc, timeout=TIMEOUT_SECONDS)

    def write(self, connection, token, _order):
        method, path = ("PUT", f"/payments/{token}") if self.switch["save"] == "put" else ("POST", "/payments")
        headers = {"Content-Type": "application/json"}
        if self.switch["save"] == "idempotency-key":
            headers["Idempotency-Key"] = token
        connection.request(method, self.base.path.rstrip("/") + path, json.dumps({"paymentFor": token}), headers)
        answer = connection.getresponse()
        answer.read()
        if answer.status >= 300 and self.switch["errors"] != "status-ignored":
            raise http.client.HTTPException(f"The API answered {answer.status}.")


def sink_for(switch, before_commit):
    """`before_commit` is called with the order between its INSERT and the COMMIT of an explicit transaction."""
    if switch["to"] == "sqlite":
        return Sqlite(switch)
    return Api(switch) if switch["to"] == "api" else Postgres(switch, before_commit)
