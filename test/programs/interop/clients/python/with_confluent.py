import sys

from confluent_kafka import Consumer, KafkaException, Producer


def produce(servers, topic, codec=None):
    producer = Producer({"bootstrap.servers": servers, **({"compression.type": codec} if codec else {})})

    def report(error, message):
        print("failed" if error else "acked", message.value().decode(), flush=True)

    for line in sys.stdin:
        for value in line.split():
            producer.produce(topic, value, on_delivery=report)
        producer.flush()


def consume(servers, topic, group, protocol=None):
    config = {"bootstrap.servers": servers, "group.id": group, "auto.offset.reset": "earliest"}
    consumer = Consumer({**config, **({"group.protocol": protocol} if protocol else {})})
    consumer.subscribe([topic])
    while True:
        message = consumer.poll()
        if message.error():
            print(message.error(), file=sys.stderr)
        else:
            print("read", message.value().decode(), flush=True)


def transact(servers, topic):
    producer = Producer({"bootstrap.servers": servers, "transactional.id": topic})
    producer.init_transactions()
    is_open = False
    for line in sys.stdin:
        command, *words = line.split()
        try:
            if not is_open:
                producer.begin_transaction()
            is_open = command == "send"
            if is_open:
                producer.produce(topic, words[0])
                producer.flush()
            else:
                producer.commit_transaction() if command == "commit" else producer.abort_transaction()
            print("done", flush=True)
        except KafkaException as error:
            print("error", error, flush=True)


{"produce": produce, "consume": consume, "transact": transact}[sys.argv[1]](*sys.argv[2:])
