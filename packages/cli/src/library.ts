export { ConfigError } from "@tidemark/protocol";
