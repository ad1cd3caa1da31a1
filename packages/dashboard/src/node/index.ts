export * from "./catalogue.ts";
export * from "./course-files.ts";
export * from "./course-server.ts";
export * from "./up-server.ts";
export * from "./page.ts";
