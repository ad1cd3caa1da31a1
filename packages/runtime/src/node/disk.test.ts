import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../../test/support/command.ts";
import { nodeDisk } from "./disk.ts";

// Root may write to any file, so the test looks at how it was opened, and not at its permissions.
test("a read-only disk opens a file without the right to write", () => {
  const path = join(scratchFolder(), "0.log");
  writeFileSync(path, "abc");
  const file = nodeDisk({ readOnly: true }).open(path);
  expect(String(file.read(1, 2))).toBe("bc");
  expect(() => file.append([Buffer.from("d")])).toThrow("EBADF");
  file.close();
});
