# At shutdown FastStream cancels a handler that outlasts `graceful_timeout`. 0.7.4 takes that for an error of the
# handler's, and under REJECT_ON_ERROR commits the unfinished record. 0.7.5 leaves it uncommitted.
import asyncio
import logging
import os

from aiokafka.errors import KafkaError
from faststream import AckPolicy, FastStream
from faststream.kafka import KafkaBroker

broker = KafkaBroker(os.environ["KAFKA_BOOTSTRAP_SERVERS"].split(","), acks="all", graceful_timeout=3, logger=None)


# Only a malformed order is meant to be rejected, so the handler repeats a failed write itself.
@broker.subscriber("orders", group_id="billing", auto_offset_reset="earliest", ack_policy=AckPolicy.REJECT_ON_ERROR)
async def bill(body: dict) -> None:
    invoice = {"invoice": body["order"]}
    while True:
        try:
            await broker.publish(invoice, topic="invoices")
            return
        except (KafkaError, OSError, asyncio.TimeoutError) as error:
            logging.warning("Writing %s again after %r", invoice, error)
            await asyncio.sleep(0.5)


asyncio.run(FastStream(broker).run())
