// tidemark cannot run on Windows, since its faults are POSIX signals and its apps run in /bin/sh.
if (process.platform === "win32") {
  console.error(
    "tidemark needs Linux or macOS. On Windows, run it in WSL: https://learn.microsoft.com/windows/wsl/install",
  );
  process.exit(1);
}
