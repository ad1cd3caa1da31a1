# Quix Streams 2.4.2 marks an order for the next auto-commit as soon as its invoice is in the producer's buffer, and
# never reads the delivery report. A failed write or a crash loses the order. 2.5.0 checks before it commits.
import os
import tempfile

from quixstreams import Application

with tempfile.TemporaryDirectory() as state_dir:
    app = Application(
        broker_address=os.environ["KAFKA_BOOTSTRAP_SERVERS"],
        consumer_group="billing",
        auto_offset_reset="earliest",
        auto_create_topics=False,
        producer_extra_config={"acks": "all"},
        state_dir=state_dir,
        loglevel="WARNING",
    )
    orders = app.dataframe(app.topic("orders", value_deserializer="json"))
    invoices = orders.apply(lambda body: {"invoice": body["order"]})
    app.run(invoices.to_topic(app.topic("invoices", value_serializer="json")))
