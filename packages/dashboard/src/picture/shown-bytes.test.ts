import { expect, test } from "vitest";
import { showBytes } from "./shown-bytes.ts";

test("text is cut between characters, and other bytes are shown in hex", () => {
  expect(showBytes(Buffer.from("订单\t已支付"))).toBe("订单\t已支付");
  expect(showBytes(Buffer.from("订".repeat(100)))).toBe(`${"订".repeat(66)}…`);
  expect(showBytes(Buffer.from([0xff, 0xfe, 0x41]))).toBe("0xfffe41");
  expect(showBytes(Buffer.from([0, 0, 0, 65]))).toBe("0x00000041");
  expect(showBytes(null)).toBeNull();
});
