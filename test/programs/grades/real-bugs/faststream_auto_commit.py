# FastStream 0.6.2 leaves confluent-kafka's auto-commit on, whatever the ack policy says. Every five seconds it commits
# the record that the handler is still working on, and a crash then loses that record. 0.6.3 turns auto-commit off.
import asyncio
import os

from faststream import AckPolicy, FastStream
from faststream.confluent import KafkaBroker

broker = KafkaBroker(
    os.environ["KAFKA_BOOTSTRAP_SERVERS"].split(","),
    acks="all",
    enable_idempotence=True,
    allow_auto_create_topics=False,
    logger=None,
)


@broker.subscriber("orders", group_id="billing", auto_offset_reset="earliest", ack_policy=AckPolicy.NACK_ON_ERROR)
async def bill(body: dict) -> None:
    await broker.publish({"invoice": body["order"]}, topic="invoices")


asyncio.run(FastStream(broker).run())
