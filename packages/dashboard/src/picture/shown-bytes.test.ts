import { expect, test } from "vitest";
import { shorten, showBytes } from "./shown-bytes.ts";

test("text is cut between characters, and other bytes are shown in hex", () => {
  expect(showBytes(Buffer.from("订单\t已支付"))).toBe("订单\t已支付");
  expect(showBytes(Buffer.from("订".repeat(100)))).toBe(`${"订".repeat(66)}…`);
  expect(showBytes(Buffer.from([0xff, 0xfe, 0x41]))).toBe("0xfffe41");
  expect(showBytes(Buffer.from([0, 0, 0, 65]))).toBe("0x00000041");
  expect(showBytes(null)).toBeNull();
});

test("a value with a byte that would be invisible as text is shown in hex", () => {
  expect(showBytes(Buffer.from([0xc8]))).toBe("0xc8");
  expect(showBytes(Buffer.from("café", "latin1"))).toBe("0x636166e9");
  expect(showBytes(Buffer.from("\uFEFFa"))).toBe("0xefbbbf61");
});

test("a long value is named by both its ends, and no character is split", () => {
  const name = shorten(`${"😀".repeat(50)}-17`);
  expect(name).toBe(`${"😀".repeat(20)}…${"😀".repeat(17)}-17`);
  expect(shorten(name)).toBe(name);
});
