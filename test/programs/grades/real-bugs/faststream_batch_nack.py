# A batch can hold records of several partitions. When its handler fails, FastStream 0.7.7 seeks back in the first
# record's partition only, and the next commit passes the batch's other records. 0.7.8 seeks back in each partition.
import asyncio
import os

from faststream import AckPolicy, FastStream
from faststream.kafka import KafkaBroker

broker = KafkaBroker(os.environ["KAFKA_BOOTSTRAP_SERVERS"].split(","), acks="all", logger=None)


@broker.subscriber(
    "orders",
    group_id="billing",
    auto_offset_reset="earliest",
    batch=True,
    ack_policy=AckPolicy.NACK_ON_ERROR,
)
async def bill(bodies: list[dict]) -> None:
    for body in bodies:
        await broker.publish({"invoice": body["order"]}, topic="invoices")


asyncio.run(FastStream(broker).run())
