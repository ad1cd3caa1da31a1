const EXAMPLES: readonly (readonly [typed: string, effect: string])[] = [
  ["up --demo", "Three brokers and a busy topic to break"],
  ["up --port 0 --set min.insync.replicas=2", "On free ports, with a stricter default for topics"],
  ["up --racks east,west,north", "One broker in each of three racks"],
  ["learn --lang zh --out course.html", "The course in Chinese, as one file to hand out"],
  ["topics --create --topic orders --replication-factor 3", "One partition on three brokers"],
  ["topics --alter --topic orders --config min.insync.replicas=2", "Takes effect at once"],
  ["produce --topic orders --acks 1 < orders.txt", "Wait for the leader only"],
  ["consume --topic orders --from-beginning --exit-at-end", "Print what survived"],
  ["check --bootstrap-server kafka:9093 --command-config client.properties", "Log in to a real cluster, and only read"],
  ["check --topic orders --out orders.yaml", "Turn a finding into a drill"],
  ["reassign --topic orders --replicas 2,3,4 --wait", "Replace broker 1 with broker 4"],
  ["elect --topic orders --unclean", "Give up on the dead ISR"],
  ["kill east", "Kill every broker of a rack, at once"],
  ["kill 2 3", "Kill two brokers, in turn"],
  ["cut 1 controller", "Broker 1 is fenced, and does not hear of it"],
  ["delay 1 2 500", "A round trip takes a second longer"],
  ["slow-disk 2 5000", "Broker 2 falls behind, and is not fenced"],
  ["hold OffsetCommit", "Consumers read on, and their commits wait"],
  ["fail Produce --error NOT_ENOUGH_REPLICAS --topic orders --times 2", "Refuse two writes"],
  ["drill unclean-election", "Lose three acknowledged records, and see why"],
  ["drill unclean-election --simulate --set acks=1", "In virtual time, with another setting"],
  ["drill drills/*.yaml --junit drills.xml", "Several files, for CI"],
  [
    `grade --exec "python3 billing.py" --reads orders --value '{"order":"{uuid}"}' --depends DATABASE_URL=postgres://app@127.0.0.1:5432/shop --outputs 'psql "$DATABASE_URL" -Atc "select order_id from invoices"'`,
    "Does it lose or double rows?",
  ],
  [
    `grade --exec "python3 billing.py" --reads orders --writes invoices --value '{"order":"{id}"}'`,
    "Is it at-least-once?",
  ],
  ["explore --set acks=1 --out found.yaml", "Find a story of loss, and keep it as a drill"],
  ["explore --racks a,a,b --max-down 1 --goal outage --set min.insync.replicas=2", "Can one zone stop writes?"],
  ["controller --dir data/controller --listen 127.0.0.1:9091", "The first process of a cluster"],
  ["broker --id 1 --dir data/1 --listen 127.0.0.1:9092 --controller http://127.0.0.1:9091", "Joins that cluster"],
];

/** The end of a command's help. */
export function examplesOf(command: string): string {
  const own = EXAMPLES.filter(([typed]) => typed.split(" ")[0] === command.split(" ")[0]);
  const lines = own.flatMap(([typed, effect]) => [`  # ${effect}`, `  tidemark ${typed}`]);
  return lines.length === 0 ? "" : ["Examples:", ...lines].join("\n");
}
