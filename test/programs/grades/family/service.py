# A billing service on confluent-kafka, made from the switches that members.ts describes:
#   python service.py work=pool failed=retry
import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition

# The first value of each switch is its default.
VALUES = {
    "commit": "after stored before polled unawaited stored-early",
    "failed": "exit retry dead-letter halt skip give-up careless-dead-letter undeclared",
    "work": "serial batch last-only pool hasty-pool",
    "transactions": "off on offsets-outside no-rewind",
    "protocol": "classic consumer",
    "rebalance": "safe commits-fetched drops-all",
    "shutdown": "safe commits-fetched",
    "producer": "idempotent plain acks-1",
    "audit": "off awaited unchecked",
    "to": "topic postgres sqlite api postgres-and-topic",
    "save": "plain upsert idempotency-key put with-offset look-first mark-first",
    "errors": "checked swallowed commit-swallowed status-ignored outage-swallowed",
    "sql": "autocommit transaction",
    "connection": "kept each",
    "tls": "off on",
}
switch = {name: values.split()[0] for name, values in VALUES.items()}
for name, value in (argument.split("=") for argument in sys.argv[1:]):
    if value not in VALUES.get(name, "").split():
        sys.exit(f"There is no {name}={value}.")
    switch[name] = value


def die(reason):
    # An orderly exit would close the consumer, which commits what it has stored, and would wait for the workers.
    print(f"Exiting: {reason!r}", file=sys.stderr, flush=True)
    os._exit(1)


sys.excepthook = lambda _type, error, _trace: die(error)
threading.excepthook = lambda raised: die(raised.exc_value)
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())

servers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
writing = {"enable.idempotence": switch["producer"] == "idempotent", "acks": "all"}
if switch["producer"] == "acks-1":
    writing["acks"] = 1
if switch["transactions"] != "off":
    writing["transactional.id"] = f"billing-{os.environ.get('TIDEMARK_INSTANCE', '0')}"
    writing["transaction.timeout.ms"] = 15000
producer = Producer({**servers, **writing})
consumer = Consumer(
    {
        **servers,
        "group.id": "billing",
        "group.protocol": switch["protocol"],
        "auto.offset.reset": "earliest",
        "enable.auto.commit": switch["commit"] in ("stored", "polled", "stored-early"),
        "enable.auto.offset.store": switch["commit"] == "polled",
    }
)
pool = ThreadPoolExecutor(4)
orders = []  # These have been polled and not yet begun.
jobs = {}  # Each partition has the pool's (order, future) pairs, by rising offset.
finished = {}  # Each partition has the offset to commit next.
group = None
SINK = object()  # This stands in a topic's place for the database or the API.


def deliver_reports():
    while True:
        producer.poll(1)


def send(topic, order):
    """Returns a future of the write's error, which is None once the write is acknowledged."""
    report = Future()
    if topic is SINK:
        report.set_result(sink.save(order))
        return report
    value = json.dumps({"invoiceFor": json.loads(order.value())["order"]})
    producer.produce(topic, value, order.key(), on_delivery=lambda error, _: report.set_result(error))
    return report


def begin(order):
    writes = {}
    if switch["to"] != "topic":
        writes[SINK] = send(SINK, order)
    if switch["to"].endswith("topic"):
        writes["invoices"] = send("invoices", order)
    if switch["audit"] == "awaited":
        writes["audit"] = send("audit", order)
    elif switch["audit"] == "unchecked":
        send("audit", order)
    return writes


def check(order, writes):
    failed = switch["failed"]
    for topic, report in writes.items():
        error, tries = report.result(), 1
        while error and (failed == "retry" or (failed == "give-up" and tries < 3)):
            time.sleep(0.5)
            error, tries = send(topic, order).result(), tries + 1
        if not error or failed in ("skip", "give-up"):
            continue
        if failed == "halt":
            stopping.wait()
        if failed in ("exit", "halt"):
            die(error)
        buried = send("orders-dead", order)
        if failed != "careless-dead-letter" and buried.result():
            die(buried.result())


def ends(done):
    return {order.partition(): order.offset() + 1 for order in done}


def listed(offsets):
    return [TopicPartition("orders", partition, offset) for partition, offset in offsets.items()]


def commit(offsets):
    """Tells whether the offsets were committed, or stored for the client's timer."""
    try:
        if not offsets or switch["commit"] == "polled":
            return True
        if switch["commit"] in ("stored", "stored-early"):
            consumer.store_offsets(offsets=listed(offsets))
            return True
        return not any(result.error for result in consumer.commit(offsets=listed(offsets), asynchronous=False))
    except KafkaException as error:
        print(f"Could not commit: {error}", file=sys.stderr)
        return False


def transact():
    producer.begin_transaction()
    try:
        for order in orders:
            begin(order)
        if switch["transactions"] != "offsets-outside":
            producer.send_offsets_to_transaction(listed(ends(orders)), group)
        producer.commit_transaction()
        if switch["transactions"] == "offsets-outside":
            finished.update(ends(orders))
    except KafkaException as error:
        if not error.args[0].txn_requires_abort():
            raise
        producer.abort_transaction()
        if switch["failed"] != "retry":
            raise
        time.sleep(0.5)
        if switch["transactions"] != "no-rewind":
            for at in consumer.committed(consumer.assignment()):
                consumer.seek(TopicPartition("orders", at.partition, at.offset if at.offset >= 0 else OFFSET_BEGINNING))


def work():
    if switch["commit"] == "before" and not commit(ends(orders)):
        die("The commit failed.")
    if switch["work"] in ("pool", "hasty-pool"):
        for order in orders:
            job = pool.submit(lambda order: check(order, begin(order)), order)
            jobs.setdefault(order.partition(), []).append((order, job))
        return
    begun = [(order, begin(order)) for order in orders]
    if switch["commit"] != "unawaited":
        for order, writes in begun[-1:] if switch["work"] == "last-only" else begun:
            check(order, writes)
    if switch["commit"] != "before":
        finished.update(ends(orders))


def commit_finished():
    for queue in jobs.values():
        # result() raises what a worker raised, which ends the service.
        done = [job.done() and not job.cancelled() and job.result() is None for _, job in queue]
        if switch["work"] == "hasty-pool":
            count = max((index + 1 for index, is_done in enumerate(done) if is_done), default=0)
        else:
            count = (done + [False]).index(False)
        finished.update(ends(order for order, _ in queue[:count]))
        del queue[:count]
    if commit(finished):
        finished.clear()
    else:
        time.sleep(0.5)


def drop_work(policy, partitions):
    numbers = {at.partition for at in (consumer.assignment() if policy == "drops-all" else partitions)}
    orders[:] = [order for order in orders if order.partition() not in numbers]
    for number in numbers:
        finished.pop(number, None)
        # A job that is already running is forgotten too, so that its end commits nothing.
        for _, job in jobs.pop(number, []):
            job.cancel()
    if policy == "commits-fetched":
        commit({at.partition: at.offset for at in consumer.position(partitions) if at.offset >= 0})


def before_sql_commit(order):
    if switch["commit"] == "stored-early":
        commit(ends([order]))


def resume_from_database(partitions):
    saved = None
    while saved is None:
        try:
            saved = sink.next_offsets()
        except sink.errors as error:
            if switch["failed"] != "retry" or stopping.wait(0.5):
                die(error)
    for at in partitions:
        at.offset = saved.get(at.partition, OFFSET_BEGINNING)
    consumer.assign(partitions)
    # A crash can leave Kafka's offset behind the database's, and that lag would stay until the next order came.
    finished.update({at.partition: at.offset for at in partitions if at.partition in saved})


def on_assign(_consumer, partitions):
    # A transaction must name the generation in which its orders were polled, or a zombie would not be fenced.
    global group
    group = consumer.consumer_group_metadata()
    if switch["save"] == "with-offset":
        resume_from_database(partitions)


if switch["to"] != "topic":
    # The import would otherwise leave a __pycache__ folder in the repository.
    sys.dont_write_bytecode = True
    from sinks import sink_for

    sink = sink_for(switch, before_sql_commit)
if switch["transactions"] != "off":
    producer.init_transactions()
threading.Thread(target=deliver_reports, daemon=True).start()
consumer.subscribe(["orders"], on_assign=on_assign, on_revoke=lambda _, lost: drop_work(switch["rebalance"], lost))
while not stopping.is_set():
    # Orders are gathered one by one, so that a revocation in the midst of a batch can drop those that came before it.
    while len(orders) < (1 if switch["work"] == "serial" else 100):
        message = consumer.poll(0 if orders else 0.2)
        if message is None or message.error():
            break
        orders.append(message)
    if orders and switch["transactions"] != "off":
        transact()
    elif orders:
        work()
    orders.clear()
    commit_finished()

if switch["shutdown"] == "safe":
    pool.shutdown(cancel_futures=True)
    producer.flush()
    commit_finished()
drop_work(switch["shutdown"], consumer.assignment())
consumer.close()
os._exit(0)
