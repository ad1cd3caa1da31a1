// Machines as network namespaces on one bridge. `npm run suite -- etcd` starts the suite in user, network and process
// namespaces of its own, so it needs no root, cannot touch the real network, and leaves nothing running.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";

const SUBNET = "192.0.2";
const run = (command: string[], input?: string) => execFileSync(command[0]!, command.slice(1), { input });
const ip = (lines: string[], prefix: string[] = []) => run([...prefix, "ip", "-batch", "-"], lines.join("\n"));

export function setup(): void {
  if (Object.keys(networkInterfaces()).length > 0) throw new Error('Start this suite with "npm run suite -- etcd".');
  try {
    for (const program of ["etcd", "nft"]) run([program, "--version"]);
  } catch {
    throw new Error("This suite needs etcd and nft. On Debian: apt-get install etcd-server nftables iproute2");
  }
  ip(["link set lo up", "link add switch type bridge", `addr add ${SUBNET}.254/24 dev switch`, "link set switch up"]);
}

export interface Machine {
  readonly address: string;
  /** The words to put before a command, to run it on this machine. */
  readonly enter: string[];
  /** Drops, without a reset, all traffic with the other machines. The test's own clients still get through. */
  cutOff(): void;
  reconnect(): void;
}

export async function addMachine(id: number): Promise<Machine> {
  // A namespace lasts as long as a process is in it, and this `cat` ends when the test's process does.
  const holder = spawn("unshare", ["--net", "sh", "-c", "echo && exec cat"]);
  await once(holder.stdout, "data");
  const enter = ["nsenter", `--target=${holder.pid}`, "--net"];
  const address = `${SUBNET}.${id}`;
  ip([`link add port${id} type veth peer name eth0 netns ${holder.pid}`, `link set port${id} master switch up`]);
  ip(["link set lo up", `addr add ${address}/24 dev eth0`, "link set eth0 up"], enter);
  const others = `${SUBNET}.1-${SUBNET}.253`;
  const rules = `table ip cut {
    chain in { type filter hook input priority 0; iifname "eth0" ip saddr ${others} drop; }
    chain out { type filter hook postrouting priority 0; oifname "eth0" ip daddr ${others} drop; }
  }`;
  return {
    address,
    enter,
    cutOff: () => void run([...enter, "nft", "-f", "-"], rules),
    reconnect: () => void run([...enter, "nft", "delete table ip cut"]),
  };
}
