# In FastStream 0.5.22, `await broker.publish()` returns once the record is in the producer's buffer. The order is
# committed at once, so a failed write or a crash loses it. 0.5.23 waits for the broker's answer.
import asyncio
import os

from faststream import FastStream
from faststream.kafka import KafkaBroker

broker = KafkaBroker(os.environ["KAFKA_BOOTSTRAP_SERVERS"].split(","), acks="all", logger=None)


# With `retry`, a record whose handler raises is read again, without a limit.
@broker.subscriber("orders", group_id="billing", auto_offset_reset="earliest", auto_commit=False, retry=True)
async def bill(body: dict) -> None:
    await broker.publish({"invoice": body["order"]}, topic="invoices")


asyncio.run(FastStream(broker).run())
