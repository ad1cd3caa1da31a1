import sys

from confluent_kafka import Consumer, Producer


def produce(servers, topic, codec=None):
    producer = Producer({"bootstrap.servers": servers, **({"compression.type": codec} if codec else {})})

    def report(error, message):
        print("failed" if error else "acked", message.value().decode(), flush=True)

    for line in sys.stdin:
        for value in line.split():
            producer.produce(topic, value, on_delivery=report)
        producer.flush()


def consume(servers, topic, group):
    consumer = Consumer({"bootstrap.servers": servers, "group.id": group, "auto.offset.reset": "earliest"})
    consumer.subscribe([topic])
    while True:
        message = consumer.poll()
        if message.error():
            print(message.error(), file=sys.stderr)
        else:
            print("read", message.value().decode(), flush=True)


def transact(servers):
    Producer({"bootstrap.servers": servers, "transactional.id": "t"}).init_transactions()


{"produce": produce, "consume": consume, "transact": transact}[sys.argv[1]](*sys.argv[2:])
