# The --inputs command for avro_billing.py. It prints an Avro order for each id on standard input.
#   pip install -r examples/python/requirements.txt
#   echo order1 | python3 examples/python/avro_orders.py
import base64
import io
import json
import sys
from pathlib import Path

from fastavro import schemaless_writer
from fastavro.schema import load_schema

ORDER = load_schema(Path(__file__).with_name("order.avsc"))

for line in sys.stdin:
    value = io.BytesIO()
    schemaless_writer(value, ORDER, {"id": line.strip(), "cents": 1999})
    record = {"valueBase64": base64.b64encode(value.getvalue()).decode(), "headers": {"content-type": "avro/binary"}}
    # Without the flush, Python would hold the lines back until its buffer is full.
    print(json.dumps(record), flush=True)
